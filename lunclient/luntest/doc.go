// Package luntest is a stand-in for lun, the service that builds and serves Lean
// functions and graphs, and for linen, the library that they are written with.
// It follows a description of lun 0.4.1 and was never compared with a running lun.
//
// A [Server] fetches the commit that it is sent, applies lun's project rules,
// and compiles it with the Lean on PATH. Lean then checks signatures, codecs,
// pins and graph programs, and runs the functions, graphs and producers. The
// server records every request, and [Server.Inject], [Server.HoldBuilds] and
// [Server.Restart] make it misbehave, with or without Lean.
//
// A project requires linen at its official URL and the tag v1.12.0. [Linen] gives
// what an agent's commands need to resolve that to the stand-in.
//
// # It runs project code unconfined
//
// Lakefiles, macros and functions run with the rights of the calling process.
// Send it only code that you would run yourself. It listens on loopback, where
// any local user can reach it unless it has a token.
//
// # Where it differs from lun
//
//   - Its only effects are Trace and Error. A project that uses HTTP, FileSystem,
//     Connector, PostgreSQL, SecretStore or ObjectStore fails to build here.
//   - Of linen it has only Eff, those two effects, Producer and Observable. Its
//     commit is not linen's, so a manifest must be written against it.
//   - It ignores the version in lean-toolchain.
//   - It calls no broker. The form of warrants and grants is checked, more strictly
//     than lun may, and so are the expiry and operation of a source's warrant.
//     Tags are not verified, and a checkout's size in bytes is not limited.
//   - It builds commits only, never a source's directory.
//   - Messages are worded differently: assert on statuses, scopes, names and lines.
//   - Each ready build keeps one Lean process until the server is closed.
package luntest
