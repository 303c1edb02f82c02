// Package workspace provides the tools with which a model works on files:
// [Read], [Ls], [Grep], [Write], [Edit], [Bash] and [Publish].
//
// A relative path starts at the project directory and may reach the rest of
// the workspace, but nothing outside it, whether by ".." or by a symbolic
// link. Files are opened through [os.Root], and programs start only in the
// workspace's sandbox. Every result is bounded while it is being produced.
package workspace
