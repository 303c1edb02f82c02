/-!
Testing statements on small values. They are compiled, and a quantifier ranges over a few values only,
so a test is a guess: nothing is reported on its word.
-/

/-- A value of any type, as compiled code has it. -/
abbrev Raw := NonScalar

unsafe def toRawImpl (a : α) : Raw := unsafeCast a
unsafe def ofRawImpl [Inhabited α] (raw : Raw) : α := unsafeCast raw
unsafe def compileImpl (e : Expr) : MetaM Raw := evalExprCore Raw e (fun _ => pure ()) .unsafe
instance : Inhabited Raw := ⟨⟨0⟩⟩
@[implemented_by toRawImpl, noinline] opaque toRaw (a : α) : Raw
@[implemented_by ofRawImpl, noinline] opaque ofRaw [Inhabited α] (raw : Raw) : α
@[implemented_by compileImpl] opaque compile (e : Expr) : MetaM Raw

def invoke (f : Raw) (args : List Raw) : Raw := args.foldl (fun f => (ofRaw f : Raw → Raw)) f

structure Sample where
  term : Expr
  raw : Raw
  deriving Inhabited

def sample [ToExpr α] (a : α) : Sample := ⟨toExpr a, toRaw a⟩

/-- A number below `bound` that looks random, and is the same in every run. -/
def pick (seed salt bound : Nat) : Nat := (mixHash (hash (seed * 7919 + 1)) (hash (salt * 104729 + 7)) >>> 11).toNat % bound

/-- Lists of indices below `n`, short ones first. A third are sorted, and a third use few indices. -/
def indexLists (n : Nat) : List (List Nat) :=
  let random := (List.range 400).map fun seed =>
    let list := (List.range (1 + seed / 70)).map (pick seed · (min n (if seed % 3 == 0 then 3 else 9)))
    if seed % 3 == 1 then list.mergeSort else list
  if n == 0 then [[]] else ([] :: random).eraseDups

def numerals : List Int := [0, 1, -1, 2, 3, -2, 4, 5, -3, 6, 7, -4, 8, 9, -5, 10, 11, 12]
def characters : Array Char := #['a', 'b', 'A', ' ', '0', '1', 'z', 'Z', '(', ')', '?', '9']

def compileSamples (type : Expr) (terms : List Expr) : MetaM (Array Sample) := do
  let raws : List Raw := ofRaw (← compile (← mkListLit type terms))
  return (terms.zip raws).toArray.map fun (term, raw) => ⟨term, raw⟩

/-- Small terms of a type that has no samples ready made. -/
partial def smallTerms (type : Expr) (depth : Nat) : MetaM (List Expr) := do
  let type ← whnfD type
  if type.isConstOf ``Int then return (numerals.take 5).map toExpr
  if type.isConstOf ``Char then return (characters.toList.take 4).map toExpr
  if type.isConstOf ``String then return ["", "a", "ab"].map toExpr
  if let .forallE name domain range _ := type then
    if range.hasLooseBVars then return []
    let values ← smallTerms range depth
    let constants := (values.take 3).map (Expr.lam name domain · .default)
    let others ← withLocalDeclD `x domain fun x => do
      let steps ← ((← smallTerms domain 1).take 2).filterMapM fun point => observing? do
        let a :: b :: _ := values | failure
        mkAppM ``ite #[← mkEq x point, b, a]
      ((if domain == range then [x] else []) ++ steps).mapM (mkLambdaFVars #[x] ·)
    return constants ++ others
  if let some numbers ← observing? ((List.range 6).mapM (mkNumeral type ·)) then return numbers
  let .const name levels := type.getAppFn | return []
  let .inductInfo info ← getConstInfo name | return []
  if info.numIndices > 0 then return []
  let byConstructor ← info.ctors.mapM fun ctor => do
    let mut terms := [mkAppN (.const ctor levels) type.getAppArgs]
    while true do
      let some first := terms.head? | break
      let .forallE _ field rest _ ← whnfD (← inferType first) | break
      let values ← if depth == 0 || rest.hasLooseBVars || (← isProp field) then pure [] else smallTerms field (depth - 1)
      let all := (terms.map fun term => values.map term.app).flatten.toArray
      terms := if all.size ≤ 24 then all.toList else (all[0]! :: (List.range 23).map fun i => all[pick i depth all.size]!).eraseDups
    return terms
  return byConstructor.flatten.mergeSort (·.sizeWithoutSharing ≤ ·.sizeWithoutSharing)

/-- Values of a closed type, small ones first. `extra` are numbers to try as well. -/
partial def samplesOf (type : Expr) (extra : List Nat := []) : MetaM (Array Sample) := do
  let type ← whnfD type
  if type.hasFVar then throwError "the type depends on a variable"
  if type.isConstOf ``Nat then return (List.range 13 ++ extra).toArray.map sample
  if type.isConstOf ``Int then return (numerals ++ extra.map Int.ofNat ++ extra.map (-Int.ofNat ·)).toArray.map sample
  if type.isConstOf ``Bool then return #[sample false, sample true]
  if type.isConstOf ``Char then return characters.map sample
  if type.isConstOf ``String then
    return (indexLists 9).toArray.map fun list => sample (list.foldl (·.push characters[·]!) "")
  if type.isAppOfArity ``List 1 || type.isAppOfArity ``Array 1 then
    let mut items ← samplesOf type.appArg!
    if type.appArg!.isConstOf ``Int then items := (#[0, 1, 2, 3, 4, 5, 6, 7, 8] : Array Int).map fun i => sample (i - 2)
    return ← (indexLists items.size).toArray.mapM fun list => do
      let list := list.map fun i => items[if items.size > 20 then i * i else i]?.getD items[0]!
      if type.isAppOf ``List then return ⟨← mkListLit type.appArg! (list.map (·.term)), toRaw (list.map (·.raw))⟩
      return ⟨← mkArrayLit type.appArg! (list.map (·.term)), toRaw (list.map (·.raw)).toArray⟩
  let terms ← smallTerms type 3
  if terms.isEmpty then throwError "no values of {type}"
  compileSamples type terms

/-- What the tests of one compilation share: a variable for `∀`, and the values that it ranges over. -/
structure Tester where
  every : Expr
  ranges : IO.Ref (Array (Expr × Array Raw))

def boolType : Expr := .const ``Bool []
def notE (a : Expr) : Expr := mkApp (.const ``Bool.not []) a
def andE (a b : Expr) : Expr := mkApp2 (.const ``Bool.and []) a b
def orE (a b : Expr) : Expr := mkApp2 (.const ``Bool.or []) a b
def withoutProof (claim : Expr) : Expr := .app (.const ``lcProof []) claim

/-- A Boolean term that guesses whether a proposition holds. -/
partial def Tester.test (t : Tester) (claim : Expr) : MetaM Expr := do
  let claim ← whnfCore claim
  match_expr claim with
  | And a b => return andE (← t.test a) (← t.test b)
  | Or a b => return orE (← t.test a) (← t.test b)
  | Not a => return notE (← t.test a)
  | Iff a b => return notE (mkApp2 (.const ``Bool.xor []) (← t.test a) (← t.test b))
  | ite _ c _ a b => mkAppM ``cond #[← t.test c, ← t.test a, ← t.test b]
  | Exists type body =>
    if let some exact ← decided type then return exact
    return notE (← t.test (.forallE `x type (mkNot (body.beta #[.bvar 0])) .default))
  | _ =>
    if let .forallE name type body _ := claim then
      if ← isProp type then return orE (notE (← t.test type)) (← t.test (body.instantiate1 (withoutProof type)))
      if let some exact ← decided type then return exact
      let index ← rangeOf type
      return ← withLocalDeclD name type fun x => do
        return mkApp3 t.every type (mkNatLit index) (← mkLambdaFVars #[x] (← t.test (body.instantiate1 x)))
    if let some app ← matchMatcherApp? claim then
      let motive ← lambdaTelescope app.motive fun xs _ => mkLambdaFVars xs boolType
      let alts ← app.alts.mapM (lambdaTelescope · fun xs body => do mkLambdaFVars xs (← t.test body))
      return { app with motive, alts }.toExpr
    if let .const name _ := claim.getAppFn then
      if (← isOwnDefinition name) && !(← isRecursiveDefinition name) then
        if let some body ← unfoldDefinition? claim then return ← t.test body
    mkDecide claim
where
  /-- Lean's own procedures for numbers recurse as deep as the bound is large. -/
  decided (type : Expr) : MetaM (Option Expr) :=
    if type.isConstOf ``Nat then pure none else observing? (mkDecide claim)
  rangeOf (type : Expr) : MetaM Nat := do
    let ranges ← t.ranges.get
    if let some index := ranges.findIdx? (·.1 == type) then return index
    t.ranges.set (ranges.push (type, ((← samplesOf type).extract 0 24).map (·.raw)))
    return ranges.size

/-- Compiles the closed term that `build` makes with a tester. -/
def compileTests (build : Tester → MetaM Expr) : MetaM Raw := do
  let ranges ← IO.mkRef #[]
  let everyType := Expr.forallE `α (.sort 1) (← mkArrow (.const ``Nat []) (.forallE `p (.forallE `x (.bvar 1) boolType .default) boolType .default)) .default
  let code ← withLocalDeclD `every everyType fun every => do mkLambdaFVars #[every] (← build { every, ranges })
  -- Code that is partial or foreign may never return, and nothing could be proved of it.
  if ← isTainted code (· matches .opaqueInfo _) then throwError "it cannot be run"
  let ranges ← ranges.get
  let every (_ : Raw) (index : Nat) (holds : Raw → Bool) : Bool := ranges[index]?.all (·.2.all holds)
  return invoke (← compile code) [toRaw every]

/-- The binders of a statement, with `Nat` for each type. -/
partial def withInputs (statement : Expr) (k : (inputs premises : Array Expr) → Expr → AutoM α)
    (inputs premises : Array Expr := #[]) : AutoM α := do
  match statement.consumeMData with
  | .letE _ _ value body _ => withInputs (body.instantiate1 value) k inputs premises
  | .forallE name type body info =>
    let next (value : Expr) (inputs premises : Array Expr) := withInputs (body.instantiate1 value) k inputs premises
    if type.isSort && !type.isProp then next (.const ``Nat []) inputs premises
    else if info.isInstImplicit then next (← synthInstance type) inputs premises
    else if ← isProp type then next (withoutProof type) inputs (premises.push type)
    else withLocalDeclD name type fun x => next x (inputs.push x) premises
  | conclusion => k inputs premises conclusion

/-- Gives every universe the level at which `Nat` is a type of it. -/
def atLowestLevels (statement : Expr) : Expr :=
  let names := (collectLevelParams {} statement).params.toList
  let isSort (name : Name) := (statement.find? (· == .sort (.param name))).isSome
  statement.instantiateLevelParams names (names.map fun name => if isSort name then 1 else 0)

/-- The `seed`th choice of a sample from each pool. They grow with the seed. -/
def choose (pools : Array (Array Sample)) (seed : Nat) : List Sample :=
  (List.range pools.size).map fun i => pools[i]![pick seed i (min pools[i]!.size (1 + seed / 3))]!

/-- Values of its variables for which a closed statement seems false, the smallest first. -/
def suspects (statement : Expr) (extra : List Nat := []) : AutoM (List (List Sample)) := do
  let (pools, holds) ← withInputs (atLowestLevels statement) fun inputs premises conclusion => do
    let pools ← inputs.mapM fun x => do samplesOf (← inferType x) extra
    return (pools, ← compileTests fun t => do mkLambdaFVars inputs (← t.test (← mkArrowN premises conclusion)))
  let mut found : List (List Sample) := []
  for seed in [0:if pools.isEmpty then 1 else 1500] do
    if found.length ≥ 8 || seed % 16 == 0 && (← timeIsUp) then break
    let values := choose pools seed
    if !ofRaw (invoke holds (values.map (·.raw))) && !found.any (·.map (·.term) == values.map (·.term)) then
      found := values :: found
  let size (values : List Sample) := (values.map (·.term.sizeWithoutSharing)).sum
  return found.reverse.mergeSort (size · ≤ size ·)
