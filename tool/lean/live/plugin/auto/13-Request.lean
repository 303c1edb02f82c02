/-! The request. LodeProbe.lean registers it, and loads this library to answer it. -/

open Server RequestM

structure Params where
  textDocument : Lsp.VersionedTextDocumentIdentifier
  id : String
  offset : Nat
  milliseconds : Nat
  hints : List String
  deriving FromJson

structure IdParams where
  id : String
  deriving FromJson

/-- The ids of the searches that have not ended. -/
initialize running : IO.Ref (Array String) ← IO.mkRef #[]

def isRunning (p : IdParams) (asProbe : RequestTask Bool) : RequestM (RequestTask Bool) := do
  if (← running.get).contains p.id then pureTask (pure true) else return asProbe

/-- Answers for each goal at the offset, up to the first that is not proved. -/
def serve (p : Params) (_ : RequestTask Json) : RequestM (RequestTask Json) := do
  let doc ← readDoc
  if p.textDocument.version? != some doc.meta.version then throw .fileChanged
  let cancelled := (← read).cancelTk.cancelledByCancelRequest
  withWaitFindSnap doc (·.endPos.byteIdx > p.offset) (notFoundX := pure (.arr #[])) fun snapshot => do
    let sites := sitesAt snapshot.infoTree p.offset
    let deadline := (← IO.monoMsNow) + p.milliseconds
    let mut answers : Array Answer := #[]
    running.modify (·.push p.id)
    try
      for site in sites do
        if answers.all (·.script.isSome) then
          answers := answers.push (← site.answer (deadline - (← IO.monoMsNow)) p.hints cancelled)
    finally
      running.modify (·.erase p.id)
    return toJson answers

initialize
  if (← lookupLspRequestHandler "$/lode/auto").isSome then -- not when the build checks that the library loads
    chainLspRequestHandler "$/lode/auto" Params Json serve
    chainLspRequestHandler "$/lode/running" IdParams Bool isRunning

end Lode.Auto
