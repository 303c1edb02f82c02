/-! What a goal is made of, and how to name its parts in a tactic. -/

def nameText (name : Name) : MetaM String := return toString (← unresolveNameGlobalAvoidingLocals name)

/-- Prints a term so that it is likely to be read back as the same. -/
def termText (e : Expr) (numerals := false) : MetaM String := do
  let explicit (o : Options) := [`pp.funBinderTypes, `pp.coercions.types, `pp.deepTerms].foldl (·.setBool · true) o
    |>.setBool `pp.numericTypes numerals
  return (← withOptions explicit (ppExpr e)).pretty 100

def argumentText (e : Expr) : MetaM String := do
  let text ← termText e
  return if text.any (· == ' ') || text.startsWith "-" then s!"({text})" else text

def hypotheses : MetaM (List LocalDecl) := do (← visibleLocals).toList.filterM (isProp ·.type)

def isNamed (decl : LocalDecl) : MetaM Bool :=
  return !decl.userName.hasMacroScopes && ((← getLCtx).findFromUserName? decl.userName).any (·.fvarId == decl.fvarId)

/-- The target, and then the hypotheses. -/
def claimsOf (goal : MVarId) : MetaM (List Expr) := do
  ((← goal.getType) :: (← hypotheses).map (·.type)).mapM instantiateMVars

/-- The equation `∀ xs, f xs = body` of a definition. -/
def equationOf (name : Name) : MetaM (Option Expr) := do
  let some equation ← getUnfoldEqnFor? name (nonRec := true) | return none
  return (← getConstInfo equation).type

def isOwnDefinition (name : Name) : MetaM Bool := do
  let env ← getEnv
  let some (.defnInfo _) := env.find? name | return false
  if (privateToUserName? name |>.getD name).isInternalDetail || isAuxRecursor env name || isNoConfusion env name || env.isProjectionFn name then
    return false
  return (← inProject name) && !(← isMatcher name) && !(← isInstance name)

/-- The project's definitions that some terms mention, directly or through each other. -/
structure Definitions where
  plain : List Name := []
  recursive : List Name := []

def Definitions.all (d : Definitions) : List Name := d.plain ++ d.recursive

partial def definitionsIn (terms : List Expr) (found : Definitions := {}) : MetaM Definitions := do
  let mut found := found
  for name in (terms.map (·.getUsedConstants.toList)).flatten do
    if found.all.contains name || !(← isOwnDefinition name) then continue
    if ← isRecursiveDefinition name then
      found ← definitionsIn (← equationOf name).toList { found with recursive := found.recursive ++ [name] }
    else
      found ← definitionsIn (← getConstInfo name).value?.toList { found with plain := found.plain ++ [name] }
  return found

/-- The subterms of `e` that have no bound variables, outer ones first. Proofs are not entered. -/
partial def subterms (e : Expr) (found : Array Expr := #[]) : MetaM (Array Expr) := do
  if found.contains e then return found
  if ← pure (!e.hasLooseBVars) <&&> Meta.isProof e then return found
  let found := if e.hasLooseBVars then found else found.push e
  match e with
  | .app .. => e.getAppArgs.foldlM (fun found arg => subterms arg found) found
  | .forallE _ type body _ | .lam _ type body _ => subterms body (← subterms type found)
  | .letE _ _ value body _ => subterms (body.instantiate1 value) found
  | .mdata _ inner | .proj _ _ inner => subterms inner found
  | _ => return found

/-- The complete applications of `functions` among the subterms. -/
def callsIn (terms : List Expr) (functions : List Name) : MetaM (List Expr) := do
  let all ← terms.foldlM (fun found e => subterms e found) #[]
  all.toList.filterM fun e => pure (functions.any e.isAppOf) <&&> return !(← whnfR (← inferType e)).isForall

/-- Names for the binders that `type` starts with, which hide nothing in the context. -/
def binderNames (type : Expr) : MetaM (List String) := forallTelescope type fun xs _ => do
  let mut names : List String := []
  let outer := xs.foldl (·.erase ·.fvarId!) (← getLCtx)
  for x in xs do
    let given ← x.fvarId!.getUserName
    let usual := if ← Meta.isProof x then "h" else "x"
    let base := if given.hasMacroScopes then usual else toString given
    let choices := base :: (List.range 99).map (s!"{base}{· + 1}")
    names := names ++ (choices.find? fun name => !names.contains name && !outer.usesUserName name.toName).toList
  return names
