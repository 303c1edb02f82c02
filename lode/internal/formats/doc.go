// Package formats holds state that released versions of lode have stored, and
// the tests that this version can still read it and carry it on.
//
// A fixture is named for its format. After the first, 1.1 adds stored prompts, costs
// and the gate; 1.2 images, forms and waiting sub-agents; 2 keeps files as blobs; and
// 2.1 has packs that sessions share, and tables of version 4.
package formats
