// Package formats holds state that released versions of lode have stored, and
// the tests that this version can still read it and carry it on.
//
// A fixture is named for its format. Its sessions have tool calls, narrowed tools, retry
// keys, an owner and labels, a compaction, a fork, unpublished work, the writer's
// settings, a pending question and approval, and a run that was cut off. 1.1 adds
// stored prompts, costs and the gate; 1.2 images, forms and waiting sub-agents; 2 keeps
// files as blobs; and 2.1 has packs that sessions share, and tables of version 4.
package formats
