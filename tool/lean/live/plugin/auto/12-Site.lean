/-! Taking up a goal of the file from what Lean stored of it. -/

/-- A goal of the file, with all that is needed to work on it. -/
structure Site where
  context : ContextInfo
  goal : MetaM MVarId

/-- The goals that the tactic or `sorry` at an offset was run on: several after `<;>`. -/
def sitesAt (tree : InfoTree) (offset : Nat) : List Site :=
  let found : Array (Syntax × Site) := tree.foldInfo (init := #[]) fun context info found =>
    if (info.stx.getPos? (canonicalOnly := true)).map (·.byteIdx) != some offset then found else
    match info with
    | .ofTacticInfo { goalsBefore := goal :: _, mctxBefore, stx, .. } =>
      found.push (stx, { context := { context with mctx := mctxBefore }, goal := pure goal })
    | .ofTermInfo { lctx, expr, stx, .. } =>
      let goal := withLCtx lctx #[] <| withLocalInstances (lctx.decls.toList.filterMap id) do
        return (← mkFreshExprSyntheticOpaqueMVar (← instantiateMVars (← inferType expr))).mvarId!
      if stx.isOfKind ``Parser.Term.sorry then found.push (stx, { context, goal }) else found
    | _ => found
  let written := found.toList.filter fun (stx, _) => stx.getAtomVal.isEmpty && stx[0].getHeadInfo matches .original .. && ["sorry", "admit"].contains stx[0].getAtomVal
  if written.isEmpty then (found.toList.take 1).map (·.2) else written.map (·.2)

def Site.answer (site : Site) (ms : Nat) (hints : List String) (cancelled : IO.CancelToken) : IO Answer := do
  let info := site.context
  let job : Job := { deadline := (← IO.monoMsNow) + ms, cancelled, hints, alarm := ← IO.mkRef none, failed := ← IO.mkRef {}, solved := ← IO.mkRef {} }
  -- A proof may add auxiliary lemmas only below its own name.
  let declName := (info.env.asyncPrefix? <|> info.parentDecl?).getD `_auto
  let work : AutoM Answer := do
    let goal ← site.goal
    goal.withContext do
      unless ← isProp (← goal.getType) do throwError "the goal is not a proposition, so any value would do: {← goal.getType}"
      -- One name that is unknown here would fail every tactic that is given the hints.
      let known (hint : String) := Option.isSome <$> bounded 1000 do realizeGlobalConstNoOverload (← parse Parser.identFn hint)
      let hints ← hints.filterM known
      withReader ({ · with hints }) (Auto.answer goal)
  let options := Elab.async.set info.options false
  let core : CoreM _ := withOptions (fun _ => options) <| work job |>.run' { declName? := declName } |>.run' {} { mctx := info.mctx }
  let finished ← IO.CancelToken.new
  discard <| BaseIO.asTask (watchAlarm job finished) .dedicated
  try
    -- What tests print, such as an index out of bounds, is of no use to anyone.
    let (_, answer, _) ← IO.FS.withIsolatedStreams <| core.toIO
      { fileName := "<auto>", fileMap := info.fileMap, options, currNamespace := info.currNamespace, openDecls := info.openDecls, maxHeartbeats := 0 }
      { env := info.env.setExporting false, ngen := info.ngen, auxDeclNGen := { namePrefix := declName }, infoState := { enabled := false } }
    return answer
  finally
    finished.set
