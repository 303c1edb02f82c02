/-! What guessing a loop's invariant and guessing a lemma have in common. -/

/-- A variable or another term, with the text that stands for it in a guess. -/
structure Atom where
  text : String
  term : Expr
  type : Expr
  deriving Inhabited

instance : ToString Atom := ⟨(·.text)⟩

def atomOf (term : Expr) : MetaM Atom := do
  return { text := ← argumentText term, term, type := ← whnfR (← instantiateMVars (← inferType term)) }

def Atom.isNat (a : Atom) : Bool := a.type.isConstOf ``Nat
def Atom.isNumber (a : Atom) : Bool := a.isNat || a.type.isConstOf ``Int
def Atom.isList (a : Atom) : Bool := a.type.isAppOf ``List
def Atom.isArray (a : Atom) : Bool := a.type.isAppOf ``Array
def Atom.holds (a item : Atom) : Bool := (a.isList || a.isArray) && a.type.appArg! == item.type
def Atom.size? (a : Atom) : Option String := if a.isList then s!"{a}.length" else if a.isArray then s!"{a}.size" else none

@[noinline] def each (items : List α) (make : α → List β) : List β := (items.map make).flatten
@[noinline] def pairs (as : List α) (bs : List β) (make : α → β → List γ) : List γ := each as fun a => each bs (make a)
def onlyIf (condition : Bool) (items : List α) : List α := if condition then items else []

/-- The guesses that are well-typed statements. -/
def statements (texts : List String) : AutoM (List Expr) :=
  texts.eraseDups.filterMapM fun text => bounded 300 (elabStatement text)

def replaceTerm (e old new : Expr) : Expr := e.replace fun sub => if sub == old then some new else none

/-- Unfolds the project's definitions that do not recurse. -/
def expand (e : Expr) : MetaM Expr := do
  let plain := (← definitionsIn [e]).plain
  zetaReduce (← Core.betaReduce (← deltaExpand e plain.contains))

/-- A claim, and the propositions that it is put together from. -/
partial def partsOf (claim : Expr) : MetaM (List Expr) := do
  let claim ← whnfCore claim
  if claim.hasLooseBVars then return []
  let inner := match_expr claim with
    | And a b => [a, b]
    | Or a b => [a, b]
    | Iff a b => [a, b]
    | Not a => [a]
    | ite _ c _ a b => [c, a, b]
    | _ => if claim.isArrow then [claim.bindingDomain!, claim.bindingBody!] else []
  let alternatives := ((← matchMatcherApp? claim).elim [] (·.alts.toList)).filterMap fun alt =>
    if alt.isLambda && !alt.bindingBody!.hasLooseBVars then some alt.bindingBody! else none
  return onlyIf (!claim.isAppOf ``And && alternatives.isEmpty) [claim] ++ (← (inner ++ alternatives).mapM partsOf).flatten

/-- Compiles `fun variables => claim` for each claim. One that cannot be decided is left out. -/
def compileEach (variables : Array Expr) (claims : List Expr) : AutoM (List (Nat × Raw)) := do
  let mut compiled := []
  for start in [0:claims.length:24] do -- the compiler is slow on one large term
    let indices ← IO.mkRef []
    let code ← bounded 100000 <| compileTests fun t => do
      let mut tests := []
      for i in [start:min claims.length (start + 24)] do
        if let some test ← observing? (t.test claims[i]!) then
          tests := (← mkLambdaFVars variables test) :: tests
          indices.modify (i :: ·)
      mkListLit (← mkForallFVars variables boolType) tests
    if let some code := code then compiled := compiled ++ ((← indices.get).zip (ofRaw code)).reverse
  return compiled

/-- Carries terms through the binders of a statement. It is never checked or run. -/
def bundle (terms : List Expr) : Expr := mkAppN (.const `bundle []) terms.toArray

/-- Prints a statement so that it is read back as the same, if that can be done. -/
def statementText (statement : Expr) : AutoM (Option String) :=
  firstOf [false, true] fun numerals => bounded 3000 do
    let text ← termText statement numerals
    unless ← isDefEq (← elabStatement text) statement do failure
    return text

/-- Done before facts are added, it need not be done again in the proof of each. -/
def unfoldingHypotheses : MetaM (List Step) := do
  (← hypotheses).filterMapM fun decl => do
    let plain := (← definitionsIn [← instantiateMVars decl.type]).plain
    if !plain.any decl.type.getUsedConstants.contains || !decl.type.hasFVar || !(← isNamed decl) then return none
    return some { head := "simp only", lemmas := ← namesText plain, tail := s!" at {decl.userName}" }

def freshName (base : String) : MetaM String :=
  return (← binderNames (.forallE base.toName boolType boolType .default)).headD base

/-- Opens the parameters of a call: those for which `keep` gives a value have it, and the others become new variables. -/
partial def withParameters (type : Expr) (keep : Nat → Expr → MetaM (Option Expr)) (arity : Nat) (k : Array Expr → Array Expr → AutoM α)
    (args variables : Array Expr := #[]) : AutoM α := do
  if args.size == arity then return ← k args variables
  let .forallE name domain body _ ← whnfD type | throwError "too few parameters"
  if let some value ← keep args.size domain then return ← withParameters (body.instantiate1 value) keep arity k (args.push value) variables
  let name ← freshName (if name.hasMacroScopes then (if domain.isAppOf ``List then "xs" else "v") else toString name)
  withLocalDeclD name.toName domain fun x => withParameters (body.instantiate1 x) keep arity k (args.push x) (variables.push x)
