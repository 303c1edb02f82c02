// Package lunclient is the client of lun, the service that builds the typed Lean
// functions and graphs of a git commit and serves them over HTTP.
//
// A [Manifest] is a project's lun.json: what to serve. [Client.Build] has lun
// compile it. [Client.Call] and [Client.Batch] call a function, and
// [Client.Step] and [Client.Run] advance a graph, whose state the caller keeps.
//
// [Contracts] pin types and wiring, whatever the manifest says. An [Execution]
// is the authority lent to a call, its [Bounds] are the part that is no secret,
// and [Limits] let them narrow and never widen.
//
// Values travel as [encoding/json.RawMessage], so integers keep every digit.
package lunclient
