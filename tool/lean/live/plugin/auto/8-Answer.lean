/-! The whole job for one goal: a proof, a counterexample, or what is left to prove. -/

structure Answer where
  script : Option String := none
  counterexample : Option (Array String) := none
  /-- A script with a `sorry` for each of the subgoals. -/
  outline : Option String := none
  subgoals : Array String := #[]
  deriving ToJson

/-- The statement about some values of its variables. -/
partial def specialize (statement : Expr) (values : List Sample) : MetaM (Expr × Array String) := do
  let fix (name : Name) (body value : Expr) (values : List Sample) := do
    let (claim, shown) ← specialize (body.instantiate1 value) values
    return (claim, #[s!"{name.eraseMacroScopes} = {← ppExpr value}"] ++ shown)
  match statement.consumeMData with
  | .letE _ _ value body _ => specialize (body.instantiate1 value) values
  | .forallE name type body info =>
    if type.isSort && !type.isProp then fix name body (.const ``Nat []) values
    else if info.isInstImplicit then specialize (body.instantiate1 (← synthInstance type)) values
    else if ← isProp type then
      withLocalDeclD name type fun h => do
        let (claim, shown) ← specialize (body.instantiate1 h) values
        return (← mkForallFVars #[h] claim, shown)
    else fix name body values.head!.term values.tail
  | conclusion => return (conclusion, #[])

/-- Values for which the kernel has checked that the goal is false. -/
def refute (goal : MVarId) : AutoM (Option (Array String)) := withLCtx {} #[] <| aside do
  let statement := atLowestLevels (← statementOf goal)
  let some definitions ← bounded 50000 (definitionsIn [statement]) | return none
  -- The numbers that the code names are where its cases meet. A recursion could take too long on them.
  let bodies ← definitions.plain.filterMapM fun name => return (← getConstInfo name).value?
  let literals := (← (statement :: bodies).foldlM (fun found e => subterms e found) #[]).toList.filterMap (·.rawNatLit?)
  let extra := if definitions.recursive.isEmpty then ((literals.filter (fun n => 12 ≤ n && n ≤ 1000)).map fun n => [n - 1, n, n + 1]).flatten else []
  let some found ← bounded 100000 (suspects statement extra) | return none
  let lemmas ← namesText definitions.all
  let unfolded : Step := { head := "simp only", lemmas := ← namesText definitions.plain }
  let scripts : List Script := [.step "decide +kernel" [], .step unfolded [.step "decide +kernel" []], .step { head := "simp +decide", lemmas } []]
  firstOf (found.take 3) fun values => do
    let some (claim, shown) ← bounded 5000 (specialize statement values) | return none
    let denial := (← mkFreshExprSyntheticOpaqueMVar (mkNot claim)).mvarId!
    if ← scripts.anyM (within 3000 <| proves denial ·) then return shown
    let some script ← within 1500 (solve { beats := 3000, depth := 2 } denial) | return none
    return if ← proves denial script then some shown else none

def goalText (goal : MVarId) : MetaM String := do
  goal.setTag .anonymous
  return toString (← ppGoal goal)

/-- Takes the goal apart as far as that loses nothing, and closes the parts that are easy. -/
partial def outline (goal : MVarId) : AutoM (Script × Array String) := goal.withContext <| aside do
  if let some script ← within ((← timeLeft) / 4) (solve { beats := 2000, depth := 0 } goal) then return (script, #[])
  let claims ← claimsOf goal
  let definitions := (← bounded 50000 (definitionsIn claims)).getD {}
  for step in (← introducing goal) ++ (← unfolding goal definitions.plain) ++ separating claims.head!.consumeMData do
    if let some left ← attempt goal step 4000 then
      let parts ← left.mapM outline
      return (.step step (parts.map (·.1)), parts.foldl (· ++ ·.2) #[])
  return (.step "sorry" [], #[← goalText goal])

def answer (goal : MVarId) : AutoM Answer := goal.withContext do
  let limit ← timeLeft
  let checked (script : Option Script) : AutoM (Option Answer) := do
    let some script := script | return none
    unless ← proves goal script do
      (← read).solved.set {}
      return none
    let short ← within (min 8000 ((← timeLeft) / 2)) (shorten goal script)
    return some { script := if short.text == script.text || (← proves goal short) then short.text else script.text }
  let reserve := min 4000 (limit / 8) -- for checking a proof, or else for the outline
  let search (effort : Effort) := do checked (← within ((← timeLeft) - reserve) (solve effort goal))
  let found ←
    (do checked (← within (limit / 4) (solve { beats := 1000, depth := 0 } goal)))
    or_else (do return (← within (limit / 4) (refute goal)).map ({ counterexample := some · }))
    or_else firstOf rounds search
  if let some answer := found then return answer
  let (script, subgoals) ← within reserve (outline goal)
  if subgoals.isEmpty then return (← checked script).getD { subgoals := #[← goalText goal] }
  return { outline := script.text, subgoals }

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
