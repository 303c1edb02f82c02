// Package workspace provides the tools with which a model works on files:
// [Read], [Ls], [Grep], [Glob], [Write], [Edit], [Bash] and [Publish]. [Jobs]
// gives a bash that also runs commands in the background.
//
// To let a model study a directory, [ReadOnly] is all that it takes:
//
//	lode.Config{Model: model, Tools: workspace.ReadOnly(".")}
//
// A relative path starts at the project directory and may reach the rest of
// the workspace, but nothing outside it, whether by ".." or by a symbolic
// link. Files are opened through [os.Root], and programs start only in the
// workspace's sandbox. Every result is bounded while it is being produced.
//
// A tool that could never work, for want of a directory or a sandbox, has a
// [tool.Tool.Err], so an engine refuses it before any model is called.
package workspace
