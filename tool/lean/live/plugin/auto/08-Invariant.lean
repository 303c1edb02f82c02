/-!
Proves a claim about a loop, `P (loop start)`, by way of `∀ state, invariants → P (loop state)`.
Invariants are guessed from the claim and the loop's body, and kept if they hold in runs on small values.
-/

structure Loop where
  /-- As the goal has it. -/
  call : Expr
  /-- The same call on `state`. -/
  general : Expr
  /-- The parameters that change from turn to turn. -/
  state : Array Expr
  start : Array Expr
  /-- One turn, as a function of what does the next turn and of the state. -/
  turn : Expr
  /-- The right side of its equation. -/
  body : Expr

/-- Whether some branch of a body is just a call of `name`. -/
partial def endsInCall (name : Name) (body : Expr) : MetaM Bool := do
  match body with
  | .lam _ _ inner _ | .letE _ _ _ inner _ | .mdata _ inner => endsInCall name inner
  | _ =>
    if let some app ← matchMatcherApp? body then return ← app.alts.anyM (endsInCall name)
    pure (body.isAppOf name) <||> (pure ([``ite, ``dite, ``letFun].any body.isAppOf) <&&> body.getAppArgs.anyM (endsInCall name))

/-- Runs `k` with variables for the state of a call. -/
def withLoop (call : Expr) (k : Loop → AutoM (Option α)) : AutoM (Option α) := do
  let .const name levels := call.getAppFn | return none
  let some equation ← equationOf name | return none
  let equation := equation.instantiateLevelParams (← getConstInfo name).levelParams levels
  let given := call.getAppArgs
  let moving ← forallTelescope equation fun xs sides => pure <| (List.range xs.size).filter fun i =>
    (sides.appArg!.find? fun e => e.isAppOfArity name xs.size && e.getAppArgs[i]! != xs[i]!).isSome
  if moving.isEmpty || equation.getForallArity != given.size || !(← endsInCall name equation.getForallBody.appArg!) then return none
  withParameters equation (fun i _ => pure (if moving.contains i then none else given[i]?)) given.size fun args state => do
    let body := (← instantiateForall equation args).appArg!
    let general := mkAppN call.getAppFn args
    let ofState (e : Expr) := (moving.map (e.getAppArgs[·]!)).toArray
    let turn ← withLocalDeclD `next (← mkForallFVars state (← inferType general)) fun next => do
      mkLambdaFVars (#[next] ++ state) (← Core.transform body (post := fun e => pure <| .done <| if e.isAppOfArity name given.size then mkAppN next (ofState e) else e))
    k { call, general, state, start := ofState call, turn, body }

/-- The conditions of a loop's `if`s, with `xs[i]!` for `xs[i]` so that they need no proof. -/
def conditionsOf (body : Expr) : MetaM (List Expr) := do
  let outer ← getLCtx
  let found ← IO.mkRef []
  let total (e : Expr) := transform e (post := fun e => do
    let_expr GetElem.getElem _ _ _ _ _ xs i _ := e | return .done e
    return .done ((← observing? (mkAppM ``GetElem?.getElem! #[xs, i])).getD e))
  discard <| transform (← zetaReduce body) (pre := fun e => do
    if e.isAppOfArity ``ite 5 || e.isAppOfArity ``dite 5 then
      let condition ← total e.getAppArgs[1]!
      unless condition.hasAnyFVar (!outer.contains ·) do found.modify (condition :: ·)
    return .continue)
  return (← found.get).eraseDups

/-- Guesses from the types of the state alone. -/
def typicalInvariants (state start given : List Atom) : List String :=
  let measure (a : Atom) := if a.isNumber then some a.text else a.size?
  let changing := (state.zip start).filterMap fun (now, first) => do return (← measure now, ← measure first, now.type.isConstOf ``Int)
  let fixed := (given ++ start).filterMap fun a => (measure a).map (·, a.type.isConstOf ``Int)
  let counters := state.filter (·.isNat)
  let collections := (given ++ start).filter (·.size?.isSome)
  pairs changing (changing.map (fun (now, _, int) => (now, int)) ++ fixed) (fun (a, _, int) (b, int') =>
    onlyIf (a != b && int == int') [s!"{a} = {b}", s!"{a} < {b}", s!"{a} ≤ {b}", s!"{b} ≤ {a}"])
  ++ pairs changing changing (fun (a, a0, int) (b, b0, int') => onlyIf (a < b && int == int') [s!"{a} + {b} = {a0} + {b0}", s!"{a} + {b0} = {b} + {a0}"])
  ++ pairs state collections fun s l =>
    onlyIf (l.holds s) [s!"{s} ∈ {l}"]
    ++ onlyIf (s.type == l.type) (
      [s!"∀ x ∈ {s}, x ∈ {l}"]
      ++ each counters (fun i => if s.isList then [s!"{s} = {l}.drop {i}", s!"{s} = {l}.take {i}"]
        else [s!"∀ k, {i} ≤ k → {s}[k]! = {l}[k]!", s!"∀ k, k < {i} → {s}[k]! = {l}[k]!"])
      ++ each state fun t => onlyIf (s.isList && t.term != s.term) <|
        onlyIf (l.holds t) [s!"∀ x ∈ {l}, x ∈ {s} ∨ x < {t}", s!"∀ x ∈ {l}, x ∈ {s} ∨ x ≤ {t}", s!"∀ x ∈ {l}, x ∈ {s} ∨ {t} ≤ x"]
        ++ onlyIf (t.type == s.type) [s!"∀ x ∈ {l}, x ∈ {s} ∨ x ∈ {t}", s!"{t} ++ {s} = {l}", s!"{t}.reverse ++ {s} = {l}"])

/-- What a claim about all items, or about none, says of those that the loop has passed. -/
def soFar (claim : Expr) (state : List Atom) : MetaM (List Expr) := do
  let claim := match_expr claim with
    | Exists type body => Expr.forallE `k type (mkNot (body.beta #[.bvar 0])) .default
    | _ => claim
  let .forallE name type body _ := claim | return []
  withLocalDeclD name type fun k => do
    let guards ← state.mapM fun s => do
      if s.isNat && type == s.type then return [← mkLT k s.term, ← mkLE s.term k, ← mkLT s.term k]
      if s.isList && type == s.type.appArg! then return [mkNot (← mkAppM ``Membership.mem #[s.term, k])]
      return []
    guards.flatten.mapM fun guard => do mkForallFVars #[k] (← mkArrow guard (body.instantiate1 k))

/-- Families of guesses. The first of each makes the others needless, if it holds. -/
def Loop.guesses (loop : Loop) (claims : List Expr) : AutoM (List (List Expr)) := do
  let data ← (loop.state.zip loop.start).toList.filterM (not <$> Meta.isProof ·.1)
  let (state, start) := (← data.mapM (atomOf ·.1), ← data.mapM (atomOf ·.2))
  let given ← ((← dataLocals).filter fun decl => !loop.state.contains decl.toExpr && loop.call.containsFVar decl.fvarId).mapM (atomOf ·.toExpr)
  let call ← expand loop.call
  let resultType ← whnfR (← inferType call)
  let counters := state.filter (·.isNat)
  let mut results := (state.filter (·.type == resultType)).map (·.term)
  for s in state do
    if s.isList && s.type == resultType && loop.body.getUsedConstants.contains ``List.reverse then results := results ++ [← mkAppM ``List.reverse #[s.term]]
    if s.isNat && resultType.isConstOf ``Int then results := results ++ [← mkAppM ``Int.ofNat #[s.term]]
  results := results ++ (← (pairs state state fun a b => onlyIf (a.term != b.term && resultType.isAppOf ``Prod && resultType.getAppArgs == #[a.type, b.type]) [#[a.term, b.term]]).mapM (mkAppM ``Prod.mk ·))
  let mut guesses := []
  -- What is claimed of the result may hold of the state, for the part of the input that is done.
  for part in (← partsOf (← expand claims.head!)).eraseDups do
    for claim in if call.occurs part then results.map (replaceTerm part call) else [part] do
      let partly ← (pairs given counters fun input i => onlyIf (claim != replaceTerm part call i.term) [(input, i)]).filterMapM fun (input, i) => do
        if input.isNat then return some (replaceTerm claim input.term i.term)
        if input.isList then return some (replaceTerm claim input.term (← mkAppM ``List.take #[i.term, input.term]))
        if input.isArray then return some (replaceTerm claim input.term (← mkAppM ``Array.extract #[input.term, mkNatLit 0, i.term]))
        return none
      guesses := guesses ++ [claim :: (← soFar claim state)] ++ onlyIf (call.occurs part && part.isEq && !part.appArg!.isConstOf ``Bool.true) [partly]
  -- What is assumed of the input may hold of what is left of it.
  for part in (← claims.tail.mapM fun claim => do partsOf (← expand claim)).flatten do
    guesses := guesses ++ (state.zip start).map fun (now, first) => onlyIf first.term.isFVar [replaceTerm part first.term now.term]
  -- What lets the loop go on held in each earlier turn.
  for condition in ← conditionsOf loop.body do
    for (i, first) in state.zip start do
      if i.isNat && (state.filter (·.term.occurs condition)).map (·.term) == [i.term] && !condition.getAppArgs.contains i.term then
        guesses := guesses ++ (← withLocalDeclD `k i.type fun k => do
          let ranges := [(onlyIf (first.text != "0") [← mkLE first.term k]).toArray.push (← mkLT k i.term),
            #[← mkLE i.term k, ← mkLT k first.term], #[← mkLT i.term k, ← mkLE k first.term]]
          let held := condition.replaceFVar i.term k
          [held, mkNot held].mapM fun claim => ranges.mapM fun range => do mkForallFVars #[k] (← mkArrowN range claim))
  let proofs := loop.state.filter fun x => !state.any (·.term == x)
  let usable (guess : Expr) := pure (state.any (·.term.occurs guess) && !proofs.any (·.occurs guess)) <&&> isTypeCorrect guess
  let typical ← statements (typicalInvariants state start given)
  return typical.map ([·]) ++ (← guesses.eraseDups.mapM fun family => family.eraseDups.filterM (usable ·))

/-- The states that a compiled loop goes through. -/
unsafe def statesImpl (turn : Raw) (start : List Raw) : IO (List (List Raw)) := do
  let seen ← IO.mkRef []
  let rec next : Nat → List Raw → Raw
    | 0, state => unsafeBaseIO do
      seen.modify (state.reverse :: ·)
      return invoke turn (next start.length [] :: state.reverse)
    | n + 1, state => toRaw fun x => next n (x :: state)
  let result ← IO.mkRef (next 0 start.reverse) -- stored, or it would not be computed
  discard result.get
  seen.get
@[implemented_by statesImpl] opaque states (turn : Raw) (start : List Raw) : IO (List (List Raw))

/-- The guesses that hold in every state that was reached, and that tell those from other states in a way of their own. -/
def Loop.likely (loop : Loop) (context : Array Expr) (families : List (List Expr)) : AutoM (List Expr) := do
  let guesses := families.flatten.eraseDups.take 400
  let carried := bundle (loop.turn :: loop.start.toList ++ (← guesses.mapM (mkLambdaFVars loop.state ·)))
  withInputs (atLowestLevels (← instantiateMVars (← mkForallFVars context carried))) fun inputs premises carried => do
    let turn :: rest := carried.getAppArgs.toList | return []
    let (start, tests) := rest.splitAt loop.state.size
    let pools ← inputs.mapM fun x => do samplesOf (← inferType x)
    let admits ← compileTests fun t => do mkLambdaFVars inputs (← t.test (mkAndN (premises.toList.filter (·.hasFVar))))
    let turn :: start ← (turn :: start).mapM fun e => compileTests fun _ => mkLambdaFVars inputs e | return []
    let mut reached : Array (List Raw × List Raw) := #[]
    for seed in [0:4000] do
      if reached.size > 600 then break
      let values := (choose pools (seed * 5)).map (·.raw)
      if (ofRaw (invoke admits values) : Bool) then
        reached := reached ++ ((← states (invoke turn values) (start.map (invoke · values))).take 12).map (values, ·)
    if reached.isEmpty then return []
    let (others, compiled) ← lambdaBoundedTelescope tests.head! loop.state.size fun state _ => do
      return (← state.mapM (fun x => bounded 5000 do samplesOf (← inferType x)), ← compileEach (inputs ++ state) (tests.map (·.beta state)))
    -- Other states: one part is taken from another run, or is any value.
    let mixed := (List.range 600).map fun seed =>
      let (values, state) := reached[pick seed 0 reached.size]!
      let (part, other) := (pick seed 1 state.length, reached[pick seed 2 reached.size]!.2)
      values ++ match seed % 3, others[part]! with
        | 0, _ => other
        | 1, some pool => state.set part pool[pick seed 3 pool.size]!.raw
        | _, _ => state.set part other[part]!
    let holding := (compiled.filter fun (_, test) => reached.all fun (values, state) => ofRaw (invoke test (values ++ state))).map
      fun (i, test) => (guesses[i]!, mixed.map fun args => (ofRaw (invoke test args) : Bool))
    let implies (a b : List Bool) := (a.zip b).all fun (a, b) => !a || b
    let quantifies (e : Expr) := e.isForall || e.isAppOf ``Exists
    let mut kept : List (Expr × List Bool) := []
    for family in families do
      let alive := family.filterMap fun guess => (holding.lookup guess).map (guess, ·)
      for (guess, truth) in if alive.head?.map (·.1) == family.head? then alive.take 1 else alive do
        let repeats := fun (other, truth') => other == guess || implies truth' truth &&
          (family.contains other || guess.isForall && other.isForall && truth == truth' || !quantifies guess && !quantifies other && guess.getAppArgs.all fun arg => !arg.hasFVar || arg.occurs other)
        unless truth.all id || kept.any repeats do kept := kept ++ [(guess, truth)]
    return kept.map (·.1)

/-- The goals that a set of invariants leaves, once each has a name `invariantName i`. -/
structure Obligations where
  /-- The cases in which the loop ends. -/
  ends : List MVarId
  /-- For the start and for each further turn, a goal for each invariant. -/
  turns : List (List MVarId)
  /-- The whole script, from one for each goal. -/
  script : (MVarId → Script) → Script

def invariantName (i : Nat) : String := s!"inv{i + 1}"

def Loop.obligations (loop : Loop) (goal : MVarId) (invariants : List Expr) (beats : Nat) : AutoM (Option Obligations) := do
  let claim := replaceTerm (← instantiateMVars (← goal.getType)) loop.call loop.general
  let statement ← mkForallFVars loop.state (← mkArrowN invariants.toArray claim)
  let names ← loop.state.toList.mapM (toString <$> ·.fvarId!.getUserName)
  let induct := s!"fun_induction {← if (← callsIn [claim] [loop.call.getAppFn.constName!]).length == 1 then nameText loop.call.getAppFn.constName! else termText loop.general}"
  goal.withContext <| OptionT.run do
    let text ← OptionT.mk (statementText statement)
    let key ← freshName "key"
    let (side, main) ← OptionT.mk (bounded beats (assume goal key text))
    let run (goal : MVarId) (text : String) : OptionT AutoM (List MVarId) := OptionT.mk (bounded beats (runText goal text))
    -- Applies a fact that concludes the goal, and puts it out of the way of the tactics that follow.
    let conclude (goal : MVarId) (fact : String) : OptionT AutoM (List MVarId × ((MVarId → Script) → Script)) := do
      let left ← run goal s!"apply {fact}"
      guard (left.length == invariants.length)
      let left ← left.mapM fun goal => List.head! <$> run goal s!"clear {fact}"
      return (left, fun proof => .step s!"apply {fact}" (left.map fun goal => .step s!"clear {fact}" [proof goal]))
    let (first, begin) ← conclude main key
    let intro := "intro " ++ " ".intercalate names
    let assumptions := if invariants.isEmpty then "skip" else "intro " ++ " ".intercalate ((List.range invariants.length).map invariantName)
    let mut all : Obligations := { ends := [], turns := [first], script := fun _ => default }
    let mut cases : List ((MVarId → Script) → Script) := []
    for case in ← run side s!"{intro}\n{induct}" do
      let case := (← run case assumptions).head!
      let hypothesis := (← case.withContext hypotheses).reverse.find? fun decl => (decl.type.find? (· == loop.call.getAppFn)).isSome && decl.userName.hasMacroScopes
      let turn ← optional do
        let fact ← OptionT.mk (pure hypothesis)
        let named := (← run case "expose_names").head!
        let (left, script) ← conclude named (toString ((← named.getDecl).lctx.getAt? fact.index).get!.userName)
        return (left, fun proof => Script.step "expose_names" [script proof])
      all := match turn with
        | some (left, _) => { all with turns := all.turns ++ [left] }
        | none => { all with ends := all.ends ++ [case] }
      cases := cases ++ [fun proof => .step assumptions [turn.elim (proof case) (·.2 proof)]]
    return { all with script := fun proof => .fact key text (.step intro [.step induct (cases.map (· proof))]) (begin proof) }

/-- Which of the first `n` invariants the proof that a script makes rests on. -/
def invariantsUsed (goal : MVarId) (script : Script) (n : Nat) : AutoM (List Nat) := goal.withContext do
  let some proof ← proofBy goal script 100000 | return List.range n
  let context ← getLCtx
  return (List.range n).filter fun i => (context.findFromUserName? (invariantName i).toName).any (proof.containsFVar ·.fvarId)

/--
Proves the ends first, and then only the invariants that are used. One that cannot be proved is dropped.
With `trim`, it starts again with just those that were used, for a shorter script.
-/
partial def Loop.prove (loop : Loop) (goal : MVarId) (invariants : List Expr) (atEnd inTurn : Solver) (trim := true) : AutoM (Option Script) := do
  let some all ← loop.obligations goal invariants 20000 | return none
  let n := invariants.length
  let mut proofs : List (MVarId × Script) := []
  let mut needed := if trim then [] else List.range n
  for case in all.ends do
    let some script ← atEnd case | do
      return none
    proofs := (case, script) :: proofs
    if needed.length < n then needed := (needed ++ (← invariantsUsed case script n)).eraseDups
  for next in [0:n] do
    let some i := needed[next]? | break
    for turn in all.turns do
      let some script ← within ((← timeLeft) / 3) (inTurn turn[i]!) | do
        if !trim then return none
        return ← loop.prove goal (invariants.eraseIdx i) atEnd inTurn
      proofs := (turn[i]!, script) :: proofs
      if needed.length < n then needed := (needed ++ (← invariantsUsed turn[i]! script n)).eraseDups
  if needed.length == n then return all.script fun goal => (proofs.lookup goal).getD default
  loop.prove goal ((needed.mergeSort).map (invariants[·]!)) atEnd inTurn false
  or_else if trim then loop.prove goal invariants atEnd inTurn false else pure none

/-- Brings the calls of loops into view, leaving the claim about them folded, and tries invariants for each. -/
partial def byInvariant (effort : Effort) (goal : MVarId) (loops := 2) : AutoM (Option Script) := goal.withContext <| aside do
  let some v ← viewOf goal | return none
  let target := v.target
  let recursive := (← definitionsIn [target]).recursive
  if loops == 0 then return ← solve effort goal
  if recursive.isEmpty then
    -- A hypothesis about a loop becomes a part of the claim.
    let about ← (← hypotheses).filterM fun decl => pure (!decl.type.isForall) <&&> isNamed decl <&&> do
      return !(← callsIn [← instantiateMVars decl.type] v.definitions.recursive).isEmpty
    let reverting := plainSteps (about.map (s!"revert {·.userName}"))
    return ← commitTo goal ((← unfoldingHypotheses) ++ reverting) effort.beats (byInvariant effort · loops) (solve effort goal)
  let wrappers ← (← definitionsIn [target]).plain.filterM fun name => do
    let info ← getConstInfo name
    return !info.type.getForallBody.isProp && !(← definitionsIn info.value?.toList).recursive.isEmpty
  let calls ← callsIn [target] recursive
  let hasCall (e : Expr) := e.getUsedConstants.any recursive.contains
  let guarded := (← subterms target).any fun e => hasCall e && !e.isForall &&
    ((e.isAppOfArity ``ite 5 || e.isAppOfArity ``dite 5) && !hasCall e.getAppArgs[1]!)
  let matched ← (← subterms target).anyM fun e => return hasCall e && (← matchMatcherApp? e).any (!·.discrs.any hasCall)
  let unfold : List Step := onlyIf (!wrappers.isEmpty) [{ head := "simp only", lemmas := ← namesText wrappers }]
  let naming ← (← visibleLocals).anyM fun decl => not <$> isNamed decl
  commitTo goal ((← unfoldingHypotheses) ++ unfold ++ plainSteps (onlyIf (guarded || matched) ["split"] ++ onlyIf naming ["expose_names"]) ++ onlyIf calls.isEmpty (← introducing goal)) effort.beats (byInvariant effort · loops) do
    if calls.isEmpty then return ← solve effort goal
    let context := (← visibleLocals).map (·.toExpr)
    firstOf (calls.take 2) fun call => withLoop call fun loop => do
      let some invariants ← bounded 1000000 do loop.likely context (← loop.guesses v.claims) | return none
      loop.prove goal (invariants.take 20) (byInvariant effort · (loops - 1)) (solve effort)
