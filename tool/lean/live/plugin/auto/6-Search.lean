/-! The search: tactics that close a goal, and steps that take one apart. -/

/-- How hard one round of the search tries. -/
structure Effort where
  /-- For each tactic. -/
  beats : Nat
  /-- How many steps that may lead nowhere can follow each other. -/
  depth : Nat
  inductions : Nat := 0

abbrev Solver := MVarId → AutoM (Option Script)

/-- Takes a step, and solves all that it leaves. -/
def andThen (goal : MVarId) (step : Step) (beats : Nat) (next : Solver) : AutoM (Option Script) := aside do
  let some left ← attempt goal step beats | return none
  return (← (left.mapM (OptionT.mk <| next ·)).run).map (.step step)

def closeWith (goal : MVarId) (steps : List Step) (beats : Nat) : AutoM (Option Script) :=
  firstOf steps (andThen goal · beats fun _ => pure none)

def namesText (names : List Name) : MetaM (List String) := names.mapM nameText

/-- ` at h ⊢` for the claims that mention one of `names`. -/
def locationOf (goal : MVarId) (names : List Name) : MetaM String := do
  let mentions (e : Expr) := return (← instantiateMVars e).getUsedConstants.any names.contains
  let places ← (← hypotheses).filterM (mentions ·.type)
  if places.isEmpty then return ""
  unless ← places.allM isNamed do return " at *"
  return " at " ++ " ".intercalate (places.map (toString ·.userName) ++ if ← mentions (← goal.getType) then ["⊢"] else [])

def unfolding (goal : MVarId) (names : List Name) : MetaM (List Step) := do
  if names.isEmpty then return []
  return [{ head := "simp only", lemmas := ← namesText names, tail := ← locationOf goal names }]

def introducing (goal : MVarId) : MetaM (List Step) := do
  let names ← binderNames (← instantiateMVars (← goal.getType)).consumeMData
  return if names.isEmpty then [] else [("intro " ++ " ".intercalate names : String)]

partial def conjuncts (claim : Expr) : List Expr :=
  match claim.consumeMData.and? with
  | some (a, b) => a :: conjuncts b
  | none => [claim]

def separating (target : Expr) : List Step :=
  match conjuncts target with
  | [_] => if target.isAppOf ``Iff then ["constructor"] else []
  | parts => [("refine ⟨" ++ ", ".intercalate (parts.map fun _ => "?_") ++ "⟩" : String)]

/-- Functional induction on the calls in the goal, and structural induction on its variables. -/
def inductions (goal : MVarId) (definitions : Definitions) : MetaM (List Step) := do
  let claims ← claimsOf goal
  let calls ← callsIn claims definitions.recursive
  let mut steps : List String := []
  let variables ← (← visibleLocals).toList.filterM fun decl => do
    return (← isNamed decl) && !(← isProp decl.type) && !(← isType decl.toExpr) && claims.head!.containsFVar decl.fvarId && (← isClass? decl.type).isNone
  for call in calls do
    if call.getAppArgs.any (·.isFVar) then
      let name := call.getAppFn.constName!
      let text ← if (calls.filter (·.isAppOf name)).length == 1 then nameText name else termText call
      steps := steps ++ [s!"fun_induction {text}"]
  for decl in variables do
    let .const name _ := (← whnfR decl.type).getAppFn | continue
    let .inductInfo info ← getConstInfo name | continue
    unless info.isRec do continue
    let others := (variables.filter (·.fvarId != decl.fvarId)).map (toString ·.userName)
    unless others.isEmpty do steps := steps ++ [s!"induction {decl.userName} generalizing {" ".intercalate others}"]
    steps := steps ++ [s!"induction {decl.userName}"]
  return steps.map ({ head := · })

partial def solve (effort : Effort) (goal : MVarId) : AutoM (Option Script) := goal.withContext do
  if ← timeIsUp then return none
  let key ← keyOf goal
  if let some script := (← (← read).solved.get)[key]? then return script
  let claims ← claimsOf goal
  let target := claims.head!.consumeMData
  let some definitions ← bounded 50000 (definitionsIn claims) | return none
  let lemmas := (← namesText definitions.all) ++ (← read).hints
  let take (steps : List Step) (effort : Effort) := firstOf steps (andThen goal · effort.beats (solve effort))
  let found ←
    closeWith goal ["rfl", "omega", { head := "simp_all", lemmas }, { head := "grind", lemmas }, "decide"] effort.beats
    or_else do
      for step in (← introducing goal) ++ (← unfolding goal definitions.plain) do
        if (← aside (attempt goal step effort.beats)).isSome then return ← take [step] effort
      (if effort.inductions == 0 then pure none else do take (← inductions goal definitions) { effort with inductions := effort.inductions - 1 })
      or_else take (separating target) effort
      or_else if effort.depth == 0 then pure none else take ["split", { head := "simp_all", lemmas }] { effort with depth := effort.depth - 1 }
  if let some script := found then (← read).solved.modify (·.insert key script)
  return found

def rounds : List Effort := [{ beats := 4000, depth := 2 }, { beats := 4000, depth := 2, inductions := 1 }, { beats := 30000, depth := 4, inductions := 1 }]
