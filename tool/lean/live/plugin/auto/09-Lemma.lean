/-! Guesses lemmas about the recursive functions of a goal, tests them, and proves those that survive by induction. -/

/-- Terms of the library that a function of these parameters might compute. -/
def familiarTerms (parameters : List Atom) (result : Atom) : List String :=
  let lists := parameters.filterMap fun p => if p.isList then some p else if p.isArray then some { p with text := s!"{p}.toList" } else none
  let counters := parameters.filter (·.isNat)
  let sections := lists ++ pairs lists counters fun l n => [{ l with text := s!"({l}.take {n})" }, { l with text := s!"({l}.drop {n})" }]
  (parameters.filter (·.type == result.type)).map (·.text)
  ++ onlyIf result.isList (
    each sections (fun l => [l.text, s!"{l}.reverse"])
    ++ pairs lists lists (fun l m => onlyIf (l.text != m.text) [s!"({l} ++ {m})"])
    ++ pairs lists parameters (fun l x => onlyIf (l.holds x) [s!"({x} :: {l})", s!"({l} ++ [{x}])", s!"({l}.filter (· = {x}))", s!"({l}.filter (· ≠ {x}))", s!"({l}.erase {x})"]
      ++ onlyIf x.type.isForall [s!"({l}.map {x})", s!"({l}.filter {x})"])
    ++ pairs counters parameters fun n x => onlyIf (result.holds x) [s!"(List.replicate {n} {x})"])
  ++ onlyIf result.isNumber (
    each sections (fun l => [s!"{l}.length"] ++ onlyIf (l.holds result) [s!"{l}.sum"])
    ++ pairs sections parameters (fun l x => onlyIf (l.holds x) [s!"({l}.count {x})"])
    ++ each counters (fun n => [s!"(2 * {n})", s!"(2 ^ {n})"])
    ++ pairs parameters counters fun x n => onlyIf (x.isNumber && x.text != n.text) [s!"({x} ^ {n})", s!"({x} * {n})"])
  ++ onlyIf (result.type == boolType) (pairs lists parameters fun l x => onlyIf (l.holds x) [s!"({l}.contains {x})"])

/-- Equations for a call, and weaker facts for when none of those holds. -/
def lemmaGuesses (call : Expr) (parameters : List Atom) (terms : List Atom) (measures : List String) : AutoM (List String × List String) := do
  let whole ← atomOf call
  let results ← if whole.type.isAppOf ``Prod then [``Prod.fst, ``Prod.snd].mapM fun part => do atomOf (← mkAppM part #[call]) else pure [whole]
  let mut (equations, others) := ([], [])
  for r in results do
    let values := ((terms.filter (·.type == r.type)).map (·.text) ++ familiarTerms parameters r).eraseDups
    let alike := parameters.filter (·.type == r.type)
    let combine (a b : String) := onlyIf r.isNumber [s!"{a} + {b}", s!"{a} * {b}"] ++ onlyIf r.isList [s!"{a} ++ {b}", s!"{b} ++ {a}", s!"{a}.reverse ++ {b}"]
    let having (p : Atom) (text : String) : AutoM (Option String) := bounded 300 do
      let value ← Term.elabTermAndSynthesize (← parse (Parser.categoryParserFn `term) text) p.type
      return (← atomOf (r.term.replaceFVar p.term value)).text
    equations := equations ++ (values ++ pairs alike values fun acc value => combine acc.text value).map (s!"{r} = {·}")
    for acc in alike do
      for unit in ← (onlyIf r.isNumber ["0", "1"] ++ onlyIf r.isList ["[]"]).filterMapM (having acc) do
        others := others ++ (combine acc.text unit).map (s!"{r} = {·}")
    others := others
      ++ onlyIf r.isList (each values fun l => [s!"∀ y, {r}.count y = {l}.count y", s!"∀ y, y ∈ {r} ↔ y ∈ {l}", s!"{r}.length = {l}.length"])
      ++ onlyIf r.isArray (alike.map (s!"{r}.size = {·}.size"))
      ++ onlyIf r.isNumber (each alike (fun p => [s!"{p} ≤ {r}", s!"{r} ≤ {p}"]) ++ [s!"0 < {r}"])
      ++ pairs measures alike (fun m p => [s!"{m} {r} = {m} {p}", s!"{m} {r} = {m} {p} + 1"] ++ alike.map (s!"{m} {r} = {m} {p} + {m} {·}"))
    if let [a, b] := alike then
      if parameters.length == 2 && !r.isList then
        let f ← nameText call.getAppFn.constName!
        others := others ++ [s!"∀ z, {f} {r} z = {f} {a} ({f} {b} z)", s!"{r} = {f} {b} {a}"]
  return (equations, others)

/-- The claims that no small values of the variables make false. -/
def survivors (variables : Array Expr) (claims : List Expr) : AutoM (List Expr) := do
  if claims.isEmpty then return []
  withInputs (atLowestLevels (← instantiateMVars (← mkForallFVars variables (bundle claims)))) fun inputs premises carried => do
    let pools ← inputs.mapM fun x => do samplesOf (← inferType x)
    let tests ← compileEach inputs (← carried.getAppArgs.toList.mapM (mkArrowN premises ·))
    let runs := (List.range 250).map fun seed => (choose pools (seed * 5)).map (·.raw)
    return (tests.filter fun (_, test) => runs.all fun values => ofRaw (invoke test values)).map (claims[·.1]!)

structure Lemma where
  statement : String
  /-- The function that it expresses in other terms, if it does. -/
  defines : Option Name

/-- Likely lemmas about the function of a call. -/
def likelyLemmas (claims : List Expr) (definitions : Definitions) (call : Expr) : AutoM (List Lemma) := do
  let given := call.getAppArgs
  let subject := (← claims.mapM (expand ·))
  let all := (← subject.foldlM (fun found e => subterms e found) #[]).toList
  let data := (← dataLocals).map (·.fvarId)
  let context ← (← visibleLocals).filterM fun decl => return !data.contains decl.fvarId && !(← isProp decl.type)
  let calls ← callsIn subject definitions.recursive
  let keep (i : Nat) (type : Expr) : MetaM (Option Expr) := do
    return if type.isSort || (← isClass? type).isSome || type.isForall && !given[i]!.isFVar then given[i]? else none
  withParameters (← inferType call.getAppFn) keep given.size fun args variables => do
    let general := mkAppN call.getAppFn args
    let isClosed (e : Expr) := !e.hasAnyFVar data.contains && !e.hasLooseBVars
    let parameters ← (← variables.toList.filterM (not <$> Meta.isProof ·)).mapM (atomOf ·)
    -- The goal's own terms, about the parameters.
    let byPosition (e : Expr) := (given.zip args).foldl (fun e (old, new) => if old.hasFVar then replaceTerm e old new else e) e
    let types ← data.mapM (·.getType)
    let byType (e : Expr) := (data.zip types).foldl (init := e) fun e (x, type) => (parameters.find? (·.type == type)).elim e (e.replaceFVarId x ·.term)
    let terms ← (all.map (byType ∘ byPosition)).eraseDups.filterM fun e =>
      pure (e.hasFVar && !e.isFVar && isClosed e && !e.getUsedConstants.contains call.getAppFn.constName!) <&&> isTypeCorrect e <&&> not <$> isType e
    let (equations, others) ← lemmaGuesses general parameters (← terms.mapM (atomOf ·)) (← namesText (definitions.recursive.filter (!call.isAppOf ·)))
    -- What the goal claims of some call, this function may establish or preserve.
    let type ← inferType general
    let mut properties := []
    for (part, other) in pairs (← partsOf subject.head!) calls fun a b => [(a, b)] do
      let about (x : Expr) := replaceTerm part other x
      if other.occurs part && isClosed (about general) && (← inferType other) == type then
        let alike := (parameters.filter (·.type == type)).map (about ·.term)
        properties := properties ++ [about general, ← mkArrowN alike.toArray (about general)]
    let test (guesses : List Expr) := survivors (context.map (·.toExpr) ++ variables) guesses
    let equations := (← test (← statements equations)).foldl (init := []) fun (kept : List Expr) e =>
      if kept.any (·.appFn! == e.appFn!) then kept else kept ++ [e]
    let weaker ← if equations.isEmpty then test ((← statements others) ++ properties.eraseDups) else pure []
    -- Of those that differ only in their right side, one will do.
    let shape (e : Expr) := let body := e.getForallBody; if body.isEq || body.isAppOf ``Iff then body.appFn! else body
    let weaker := weaker.foldl (init := []) fun (kept : List Expr) e => if kept.any (shape · == shape e) then kept else kept ++ [e]
    (equations ++ weaker.take 6).filterMapM fun e => do
      return (← statementText (← mkForallFVars variables e)).map (⟨·, if equations.contains e then call.getAppFn.constName? else none⟩)

/-- A call of each recursive function that the claims depend on, callees first. One that only a body has is on placeholders. -/
def functionsOf (claims : List Expr) (definitions : Definitions) : MetaM (List Expr) := do
  let expanded ← claims.mapM expand
  let calls ← callsIn expanded (``List.foldl :: definitions.recursive)
  let folds ← definitions.plain.filterM fun name => do
    let info ← getConstInfo name
    return info.value?.any (·.getUsedConstants.contains ``List.foldl) && !info.type.getForallBody.isProp && calls.all (!·.isAppOf ``List.foldl)
  let sizes ← (folds ++ definitions.recursive).mapM fun name => return (name, (← definitionsIn (← equationOf name).toList).recursive.length)
  let own ← (sizes.mergeSort (·.2 ≤ ·.2)).filterMapM fun (name, _) => do
    if let some call := calls.find? (·.isAppOf name) then return some call
    let info ← getConstInfo name
    return if info.levelParams.isEmpty then some (mkAppN (.const name []) (.ofFn (n := info.type.getForallArity) fun _ => .const ``Unit.unit [])) else none
  return own ++ calls.filter (·.isAppOf ``List.foldl)

/-- Adds the lemmas that can be proved, and leaves the goal to `finish`. -/
partial def byLemmas (effort : Effort) (finish : Solver) (goal : MVarId) : AutoM (Option Script) := goal.withContext do
  commitTo goal ((← introducing goal) ++ (← unfoldingHypotheses)) effort.beats (byLemmas effort finish) <| aside do
  let some v ← viewOf goal | return none
  let some functions ← bounded 50000 (functionsOf v.claims v.definitions) | return none
  let mut lemmas := []
  for call in functions.take 5 do
    lemmas := lemmas ++ (← within ((← timeLeft) / 4) (bounded 1000000 (likelyLemmas v.claims v.definitions call))).getD []
  add goal lemmas [] false
where
  add (goal : MVarId) (lemmas : List Lemma) (equations : List (String × Name)) (any : Bool) : AutoM (Option Script) := goal.withContext do
    let ⟨statement, defines⟩ :: rest := lemmas | do
      unless any do return none
      if equations.isEmpty then return ← finish goal
      let some v ← viewOf goal | return none
      let names := v.definitions.plain.filter fun name => !equations.any (·.2 == name)
      let equations := equations.map (·.1)
      let location ← locationOf goal (``List.foldl :: v.definitions.all) equations
      commitTo goal [{ head := "simp only", lemmas := (← namesText names) ++ equations, tail := location }] effort.beats
        (fun goal => commitTo goal (plainSteps ["clear " ++ " ".intercalate equations]) effort.beats finish (finish goal)) (finish goal)
    let name ← freshName "aux"
    let some (side, main) ← bounded 5000 (assume goal name statement) | add goal rest equations any
    let some proof ← within ((← timeLeft) / 4) (byInduction side) | do
      add goal rest equations any
    return (← add main rest (equations ++ defines.toList.map (name, ·)) true).map (.fact name statement proof)
  byInduction (goal : MVarId) : AutoM (Option Script) := goal.withContext do
    let some v ← viewOf goal | return none
    commitTo goal ((← introducing goal) ++ (← unfolding goal v.definitions.plain)) effort.beats byInduction do
      anyOf goal ((← bounded 20000 (inductions goal v.definitions)).getD []) effort.beats (solve effort)
