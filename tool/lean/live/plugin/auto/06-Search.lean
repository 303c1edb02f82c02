/-! The search: tactics that close a goal, and steps that take one apart. -/

/-- How hard one round of the search tries. -/
structure Effort where
  /-- For each tactic. -/
  beats : Nat
  /-- How many steps that may lead nowhere can follow each other. -/
  depth : Nat
  inductions : Nat := 0
  /-- Whether to look for lemmas in the library. -/
  library : Bool := false
  /-- Whether `simp_all` has been tried on the way here. -/
  simplified : Bool := false

abbrev Solver := MVarId → AutoM (Option Script)

/-- Takes a step, and solves all that it leaves. The outer option says whether the step applied. -/
def take (goal : MVarId) (step : Step) (beats : Nat) (next : Solver) : AutoM (Option (Option Script)) := aside do
  let start ← IO.getNumHeartbeats
  let some left ← attempt goal step beats | return none
  let step := { step with cost := ← beatsSince start }
  return some <| (← (left.mapM (OptionT.mk <| next ·)).run).map (.step step)

def anyOf (goal : MVarId) (steps : List Step) (beats : Nat) (next : Solver) : AutoM (Option Script) :=
  firstOf steps fun step => Option.join <$> take goal step beats next

/-- Stays with the first step that applies, since none of them loses anything. -/
def commitTo (goal : MVarId) (steps : List Step) (beats : Nat) (next : Solver) (otherwise : AutoM (Option Script)) : AutoM (Option Script) := do
  if let some outcome ← firstOf steps (take goal · beats next) then return outcome else otherwise

def closeWith (goal : MVarId) (steps : List Step) (beats : Nat) : AutoM (Option Script) :=
  firstOf steps fun step => aside do
    let start ← IO.getNumHeartbeats
    let some _ ← attempt goal step beats (closing := true) | return none
    return some (.step { step with cost := ← beatsSince start } [])

def namesText (names : List Name) : MetaM (List String) := names.mapM nameText

def plainSteps (texts : List String) : List Step := texts.map ({ head := · })

/-- ` at h ⊢` for the claims that mention one of `names`, other than general facts. -/
def locationOf (goal : MVarId) (names : List Name) (except : List String := []) : MetaM String := do
  let mentions (e : Expr) := return (← instantiateMVars e).getUsedConstants.any names.contains
  let places ← (← hypotheses).filterM fun decl => pure ((decl.type.hasFVar || !decl.type.isForall) && !except.contains (toString decl.userName)) <&&> mentions decl.type
  if places.isEmpty then return ""
  unless ← places.allM isNamed do return " at *"
  return " at " ++ " ".intercalate (places.map (toString ·.userName) ++ if ← mentions (← goal.getType) then ["⊢"] else [])

def unfolding (goal : MVarId) (names : List Name) : MetaM (List Step) := do
  if names.isEmpty then return []
  return [{ head := "simp only", lemmas := ← namesText names, tail := ← locationOf goal names }]

def everywhere (lemmas : List String) : List Step := if lemmas.isEmpty then [] else [{ head := "simp only", lemmas, tail := " at *" }]

def introducing (goal : MVarId) : MetaM (List Step) := do
  let target := (← instantiateMVars (← goal.getType)).consumeMData
  let names ← binderNames (target.not?.elim target (.forallE `h · (.const ``False []) .default))
  return if names.isEmpty then [] else plainSteps ["intro " ++ " ".intercalate names]

partial def conjuncts (claim : Expr) : List Expr :=
  match claim.consumeMData.and? with
  | some (a, b) => a :: conjuncts b
  | none => [claim]

def separating (target : Expr) : List Step :=
  match conjuncts target with
  | [_] => if target.isAppOf ``Iff then ["constructor"] else []
  | parts => plainSteps ["refine ⟨" ++ ", ".intercalate (parts.map fun _ => "?_") ++ "⟩"]

/-- Steps that name what has no name, and take hypotheses with `∃` and `∧` apart. -/
def destructuring : MetaM (List Step) := do
  let unnamed ← (← visibleLocals).anyM fun decl => not <$> isNamed decl
  let steps ← (← hypotheses).filterMapM fun decl => do
    let type := (← instantiateMVars decl.type).consumeMData
    let bound := if type.isAppOfArity ``Exists 2 && type.appArg!.isLambda then type.appArg!.bindingName! else `h
    unless type.isAppOf ``Exists || type.isAppOf ``And do return none
    let names ← binderNames (.forallE bound (.const ``Unit []) (.forallE `h (.const ``Unit []) (.const ``True []) .default) .default)
    return some s!"obtain ⟨{", ".intercalate names}⟩ := {decl.userName}"
  return plainSteps (if unnamed then "expose_names" :: steps else steps)

def dataLocals : MetaM (List LocalDecl) := do
  (← visibleLocals).toList.filterM fun decl => do
    return (← isNamed decl) && !(← isProp decl.type) && !(← isTypeFormer decl.toExpr) && (← isClass? decl.type).isNone

/-- Functional induction on the calls in the goal, and structural induction on its variables. -/
def inductions (goal : MVarId) (definitions : Definitions) : MetaM (List Step) := do
  let claims ← claimsOf goal
  let calls ← callsIn claims definitions.recursive
  let mut steps : List String := []
  let variables := (← dataLocals).filter (claims.head!.containsFVar ·.fvarId)
  for call in calls do
    if call.getAppArgs.any (·.isFVar) then
      let name := call.getAppFn.constName!
      let text ← if (calls.filter (·.isAppOf name)).length == 1 then nameText name else termText call
      steps := steps ++ [s!"fun_induction {text}"]
  for decl in (← hypotheses) ++ variables do
    let .const name _ := (← whnfR decl.type).getAppFn | continue
    let .inductInfo info ← getConstInfo name | continue
    let x := toString decl.userName
    let others := (variables.filter fun other => other.fvarId != decl.fvarId && !decl.type.containsFVar other.fvarId).map (toString ·.userName)
    let general := if others.isEmpty then "" else " generalizing " ++ " ".intercalate others
    if info.isRec && name != ``Nat.le then steps := steps ++ [s!"induction {x}{general}"]
    if name == ``List && (constantsIn claims).contains ``List.foldl then -- from the right, where a fold takes its last step
      steps := steps ++ [s!"obtain ⟨{x}, rfl⟩ : ∃ r, {x} = List.reverse r := ⟨{x}.reverse, by simp⟩; induction {x}"]
  return plainSteps steps

/-- Values to try for an existential goal. -/
def witnesses (claims : List Expr) : MetaM (List Step) := do
  let_expr Exists type body := claims.head!.consumeMData | return []
  if let .lam _ _ (mkApp2 (.const ``Exists _) second _) _ := body then
    let named (type : Expr) := return (((← dataLocals).filter (·.type == type)).reverse.take 3).reverse
    let (xs, ys) := (← named type, ← named second)
    return plainSteps (xs.map fun x => (ys.filter (·.fvarId != x.fvarId)).map (s!"refine ⟨{x.userName}, {·.userName}, ?_⟩")).flatten
  let all := (← claims.foldlM (fun found e => subterms e found) #[]).toList
  let quotients ← (all.filter (·.isAppOfArity ``HMod.hMod 6)).mapM fun e => mkAppM ``HDiv.hDiv #[e.appFn!.appArg!, e.appArg!]
  let terms ← ((← dataLocals).reverse.map (·.toExpr) ++ quotients ++ all.filter (·.hasFVar)).eraseDups.filterM fun e =>
    return (← inferType e) == type && !e.isAppOf ``Array.size && !e.isAppOf ``List.length
  let texts ← (terms.take 5).mapM (termText ·)
  let successors := if type.isConstOf ``Nat then "0" :: (texts.take 1).map (· ++ " + 1") else []
  return plainSteps ((texts.take 2 ++ successors ++ texts.drop 2).map (s!"refine ⟨{·}, ?_⟩"))

/-- Applies each hypothesis about all numbers to those in the context, which `grind` does only where a term matches. -/
def instances : MetaM (List String) := do
  let numbers := ((← dataLocals).filter (·.type.isConstOf ``Nat)).reverse.take 2
  let facts := (← hypotheses).filter fun decl => decl.type.isForall && decl.type.bindingDomain!.isConstOf ``Nat && decl.type.hasFVar
  let haves := (facts.map fun fact => numbers.map fun n => s!"{fact.userName} {n.userName}").flatten
  return haves.take 8

/-- For an inequality with products: that the square of a difference is not negative. -/
def squares (target : Expr) : MetaM (List String) := do
  let constants := target.getUsedConstants
  unless [``LE.le, ``LT.lt, ``GE.ge, ``GT.gt].any target.isAppOf && [``HMul.hMul, ``HPow.hPow].any constants.contains do return []
  let variables := (((← dataLocals).filter fun decl => target.containsFVar decl.fvarId && !decl.type.isConstOf ``Nat).take 3).map (toString ·.userName)
  let bases := variables ++ (variables.map fun a => (variables.filter (a < ·)).map (s!"({a} - {·})")).flatten
  return (bases.map fun base => [s!"sq_nonneg {base}", s!"Int.sq_nonneg {base}"]).flatten

/-- The hypotheses that conclude the target as it stands, as that of an induction does for a loop. -/
def concluding (target : Expr) : MetaM (List Name) := do
  let fits (decl : LocalDecl) := withNewMCtxDepth <| withReducible do
    let (args, _, conclusion) ← forallMetaTelescope (← instantiateMVars decl.type)
    pure (!args.isEmpty && !conclusion.getAppFn.isMVar && !conclusion.isFalse) <&&> isDefEq conclusion target
  return ((← (← hypotheses).filterM fun decl => isNamed decl <&&> fits decl).map (·.userName)).reverse

/-- Case splits that `split` does not make. -/
def cases (claims : List Expr) (definitions : Definitions) : MetaM (List Step) := do
  let calls ← callsIn claims definitions.recursive
  let stuck ← (← dataLocals).filterM fun decl => do
    let .const name _ := (← whnfR decl.type).getAppFn | return false
    let finite := [``Bool, ``Option, ``Prod].contains name || (← inProject name)
    return claims.any (·.containsFVar decl.fvarId) && (finite || name == ``List || calls.any (·.getAppArgs.contains decl.toExpr) && name == ``Nat)
  let alternatives ← (← hypotheses).filterM fun decl => do
    let .const name _ := (← instantiateMVars decl.type).getAppFn | return false
    return name == ``Or || (← inProject name) && (← isInductivePredicate name)
  return plainSteps <| ((alternatives ++ stuck.reverse).take 3).map (s!"cases {·.userName}")

/-- Tactics of Mathlib and Aesop. Without those imports they do not parse. -/
def optionalClosers : List Step := ["norm_num", "ring", "linarith", "positivity", "tauto", "(field_simp; ring)", "nlinarith", "aesop"]

/-- Those of the lemmas that `grind` takes: one that it finds no pattern in would fail the whole call. -/
def fitForGrind (lemmas : List String) : AutoM (List String) := withLCtx {} #[] do
  lemmas.filterM fun lemma => aside do
    let trivial := (← mkFreshExprSyntheticOpaqueMVar (.const ``True [])).mvarId!
    let job ← read
    let key := hash lemma
    if (← job.solved.get).contains key then return true
    let some script ← closeWith trivial [{ head := "grind", lemmas := [lemma] }] 1000 | return false
    job.solved.modify (·.insert key script)
    return true

/-- A goal, and what the steps need to know of it. -/
structure View where
  goal : MVarId
  claims : List Expr
  definitions : Definitions
  simp : Step
  grind : Step

def View.target (v : View) : Expr := v.claims.head!.consumeMData

def viewOf (goal : MVarId) : AutoM (Option View) := do
  let hints := (← read).hints
  let some (claims, definitions, forSimp, forGrind) ← bounded 50000 do
    let claims ← claimsOf goal
    let definitions ← definitionsIn claims
    -- A recursion that matches on no pattern would be unfolded for ever.
    let byPattern ← definitions.recursive.filterM fun name => return (← getEqnsFor? name).any (·.size > 1)
    return (claims, definitions, ← namesText (definitions.plain ++ byPattern), ← namesText (← definitions.all.filterM (not <$> isReducible ·)))
    | return none
  return some { goal, claims, definitions, simp := { head := "simp_all", lemmas := forSimp }, grind := { head := "grind", lemmas := forGrind ++ (← fitForGrind hints) } }

def Step.with (step : Step) (more : List String) : Step := { step with lemmas := (step.lemmas ++ more).eraseDups }

def close (v : View) (beats : Nat) : AutoM (Option Script) := do
  closeWith v.goal (plainSteps <| ["rfl", "omega"] ++ if v.target.hasFVar then [] else ["decide"]) (beats / 8)
  or_else closeWith v.goal [v.grind] beats

/-- Adds facts, a step each so that they can be dropped one by one, and closes the goal. -/
def withFacts (v : View) (find : MetaM (List String)) (beats : Nat) : AutoM (Option Script) := aside do
  let mut (goal, taken) := (v.goal, [])
  for fact in (← bounded 20000 find).getD [] do
    if let some [next] ← bounded 500 (runText goal s!"have := {fact}") then (goal, taken) := (next, s!"have := {fact}" :: taken)
  if taken.isEmpty then return none
  return (← closeWith goal ["omega", v.grind, "nlinarith"] beats).map (taken.foldl fun rest (text : String) => .step text [rest])

/-- Tries the library's lemmas: all at once with `grind`, and then the best of them one by one. -/
def withLibrary (v : View) (beats : Nat) (next : Solver) : AutoM (Option Script) := do
  let some found ← bounded 1000000 (suggestions v.claims) | return none
  let names (rewrites : Bool) := namesText ((found.filter (·.rewrites == rewrites)).map (·.name))
  let applying (lemmas : List String) := plainSteps (lemmas.map ("apply " ++ ·))
  let (rewrites, others) := (← names true, ← names false)
  closeWith v.goal [v.grind.with (← fitForGrind (rewrites.take 6 ++ others.take 6))] beats
  or_else anyOf v.goal (applying others) (beats / 8) (fun goal => next goal or_else goal.withContext do
    let found := (← bounded 1000000 do suggestions (← claimsOf goal)).getD []
    closeWith goal (applying (← namesText ((found.take 16).map (·.name)))) (beats / 8))
  or_else anyOf v.goal ((rewrites.take 16).map (everywhere [·])).flatten (beats / 8) next

/-- Tries each of the best lemmas by itself, with hypotheses for its premises. They also fix the variables that its conclusion lacks. -/
def byOneLemma (goal : MVarId) : AutoM (Option Script) := goal.withContext do
  let applying (goal : MVarId) := goal.withContext do
    let found := (← bounded 1000000 do suggestions (← claimsOf goal)).getD []
    firstOf (← namesText ((found.take 16).map (·.name))) fun lemma =>
      closeWith goal (plainSteps [s!"apply {lemma}", s!"apply {lemma} <;> assumption"]) 100
  commitTo goal (← introducing goal) 100 applying (applying goal)

mutual

partial def solve (effort : Effort) (goal : MVarId) : AutoM (Option Script) := goal.withContext do
  let key ← keyOf goal
  if let some script := (← (← read).solved.get)[key]? then return script
  let some v ← viewOf goal | return none
  let again := solve effort
  let unfold ← unfolding goal v.definitions.plain
  let found ← commitTo goal ((← introducing goal) ++ unfold) effort.beats again <|
    close v effort.beats
    or_else takeApart effort goal
  if let some script := found then (← read).solved.modify (·.insert key script)
  return found

/-- Goes on with a goal that no tactic closes. -/
partial def takeApart (effort : Effort) (goal : MVarId) : AutoM (Option Script) := goal.withContext do
  let some v ← viewOf goal | return none
  let splits := (← hypotheses).map fun decl => s!"split at {decl.userName}"
  let replacing := everywhere (← if effort.depth == 0 then pure [] else (·.getD []) <$> bounded 1000000 (replacements v.claims))
  commitTo goal (← destructuring) effort.beats (takeApart effort) <| commitTo goal replacing effort.beats (solve effort) <|
    (do
      if effort.inductions == 0 then return none
      let steps := (← bounded 20000 (inductions goal v.definitions)).getD []
      anyOf goal steps effort.beats (solve { effort with inductions := effort.inductions - 1 }))
    or_else commitTo goal (separating v.target ++ if effort.depth == 0 then [] else plainSteps ("split" :: splits)) effort.beats (solve effort)
      (closeWith goal ([v.simp, v.simp.with (← read).hints] ++ optionalClosers) effort.beats or_else if effort.depth == 0 then pure none else guess effort v)

/-- Takes the steps that may lead nowhere. -/
partial def guess (effort : Effort) (v : View) : AutoM (Option Script) := do
  let (goal, beats) := (v.goal, effort.beats)
  let deeper := solve { effort with depth := effort.depth - 1, inductions := 0 }
  let directly := solve { beats, depth := 0 }
  let known (lemma : String) := Option.isSome <$> bounded 1000 do realizeGlobalConstNoOverload (← parse Parser.identFn (lemma.replace "← " ""))
  let steps (find : MetaM (List Step)) (next : Solver) := do anyOf goal ((← bounded 20000 find).getD []) beats next
  (do closeWith goal [v.grind.with (← fitForGrind (entriesFor companions v.claims))] beats)
    or_else withFacts v (arithmetic v.claims) beats
    or_else withFacts v instances beats
    or_else withFacts v (squares v.target) beats
    or_else (do anyOf goal (everywhere (← (entriesFor restatements v.claims).filterM known)) beats deeper)
    or_else steps (witnesses v.claims) (solve { beats, depth := effort.depth - 1, simplified := true })
    or_else anyOf goal [v.simp] beats (if effort.simplified then deeper else solve { effort with inductions := 0, simplified := true })
    or_else steps (return plainSteps ((← concluding v.target).map (s!"apply {·}"))) directly
    or_else steps (cases v.claims v.definitions) directly
    or_else steps (return plainSteps ((← namesText (v.definitions.recursive.filter (constantsIn [v.target]).contains)).map ("unfold " ++ ·))) deeper
    or_else (if v.target.isAppOf ``Or then anyOf goal ["left", "right"] beats deeper else pure none)
    or_else anyOf goal ["constructor", "ext", "apply List.ext_getElem", "congr 1"] beats directly
    or_else if effort.library then withLibrary v beats directly else pure none

end
