/-
The plugin that Lean starts with. It is small, since the first start with a toolchain waits for it
to compile. What answers lode's requests is in libraries, which a running worker loads when it needs them.
-/
import Lean.Server.Requests

open Lean Server RequestM

namespace Lode

structure Request where
  textDocument : Lsp.TextDocumentIdentifier
  library? : Option String
  deriving FromJson

instance : Lsp.FileSource Request := ⟨(·.textDocument.uri)⟩

/-- Loads the library, if one is named. A second load does nothing, and none may come while the file's imports are read. -/
def answer (request : Request) : RequestM (RequestTask Bool) := pureTask <|
  (request.library?.forM (withImporting <| loadPlugin ·) : IO Unit) *> pure false

def register (method : String) : IO Unit :=
  registerLspRequestHandler ("$/lode/" ++ method) Request Bool answer

/-- The server reads its index from each directory of this path. The host holds it up in the first. -/
def holdIndex (dir : String) : IO Unit :=
  searchPathRef.modify fun path => ⟨dir⟩ :: path.eraseDups

-- Lean routes only the requests that it knew at its start. The libraries chain their handlers to these.
initialize
  ["load", "probe", "release", "running", "count", "save", "auto"].forM register
  IO.getEnv "LODE_INDEX_HOLD" >>= (·.forM holdIndex)

end Lode
