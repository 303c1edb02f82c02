/-! Counterexamples: a test finds them, and a proof confirms them. -/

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
