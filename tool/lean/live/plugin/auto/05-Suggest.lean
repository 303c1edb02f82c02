/-! Which of the imported lemmas, and of the file's own, may bear on a goal. -/

structure Candidate where
  name : Name
  /-- The constants of the side that it rewrites, or else of its conclusion. A goal must have them all. -/
  needs : Array Name
  mentions : Array Name
  rewrites : Bool

structure Library where
  /-- In how many statements each constant occurs. -/
  counts : Std.HashMap Name Nat := {}
  /-- Each lemma, under the rarest constant that it needs. -/
  lemmas : Std.HashMap Name (Array Candidate) := {}
  deriving Inhabited

/-- A worker's imports never change, so this is built once. -/
initialize importedLibrary : IO.Ref (Option (Task Library)) ← IO.mkRef none

/-- A private lemma's own name counts as internal, so in its file it goes by the name that is `written`. -/
def candidateOf (info : ConstantInfo) (written := info.name) : Option Candidate := do
  guard (info matches .thmInfo _)
  guard (!written.isInternalDetail && written.getRoot != `Lean && !written.components.any [`Internal, `Linear, `Raw].contains)
  let conclusion := info.type.getForallBody
  let side := (conclusion.eq?.map (·.2.1) <|> conclusion.iff?.map (·.1)).filter (·.getAppFn.isConst)
  return { name := info.name, needs := (side.getD conclusion).getUsedConstants, mentions := info.type.getUsedConstants, rewrites := side.isSome }

def Library.of (env : Environment) : Library :=
  let all := env.constants.map₁.fold (init := #[]) fun all _ info => (candidateOf info).elim all all.push
  let counts := all.foldl (init := {}) fun counts c => c.mentions.foldl (init := counts) fun counts name =>
    counts.insert name (counts.getD name 0 + 1)
  let lemmas := all.foldl (init := {}) fun lemmas c =>
    let rarest := c.needs.foldl (init := c.needs.getD 0 .anonymous) fun a b => if counts.getD b 0 < counts.getD a 0 then b else a
    lemmas.alter rarest fun others => some ((others.getD #[]).push c)
  { counts, lemmas }

/-- Indexing Mathlib can outlast a search, so it has a thread of its own, and this gives up after a while. -/
def library : CoreM Library := do
  let env ← getEnv
  let task ← importedLibrary.modifyGet fun task =>
    let task := match task with
      | some task => task
      | none => Task.spawn (fun _ => Library.of env) .dedicated
    (task, some task)
  for _ in [0:300] do
    if ← IO.hasFinished task then return task.get
    Core.checkInterrupted
    IO.sleep 10
  throwError "the library is not indexed yet"

def constantsIn (terms : List Expr) : List Name := (terms.map (·.getUsedConstants.toList)).flatten.eraseDups

/-- The lemmas that share rare constants with the claims and bring few new ones, the best first. `simp` knows its own. -/
def suggestions (claims : List Expr) : MetaM (List Candidate) := do
  let library ← library
  let env ← getEnv
  let present := constantsIn claims ++ [``Eq, ``Iff, ``Not, ``And, ``Or, ``Ne, ``LE.le, ``LT.lt]
  let rarity (name : Name) : Int := let n := 16 - (library.counts.getD name 0).log2; n * n
  let own := env.constants.map₂.foldl (init := []) fun own name info =>
    (candidateOf info (((privateToUserName? name).filter (!isReservedName env ·)).getD name)).toList ++ own
  let simp ← getSimpTheorems
  let scored := (own ++ (present.map (library.lemmas.getD · #[] |>.toList)).flatten).filterMap fun c => do
    guard (c.needs.all present.contains && !simp.isLemma (.decl c.name) && !Linter.isDeprecated env c.name)
    return (c, c.mentions.foldl (fun score name => score + if present.contains name then rarity name else -rarity name) 0)
  let best := (scored.mergeSort (·.2 ≥ ·.2)).take 40
  (best.map (·.1)).filterM fun c => return !(← isTainted (.const c.name []))

/-- Rewrites that restate a goal with all these constants in terms that `simp` and `grind` know more about. -/
def restatements : List (List Name × List String) := [
  ([`List.Perm], ["List.perm_iff_count"]),
  ([`String.length, `String.toList], ["← String.length_toList"]),
  ([`Array.foldl], ["← Array.foldl_toList"]),
  ([`Array.foldl, `Array.extract], ["Array.toList_extract", "List.extract_eq_take_drop", "List.drop_zero", "Nat.sub_zero", "List.take_add_one"]),
  ([`List.take, `HAdd.hAdd], ["List.take_add_one"]),
  ([`List.Pairwise, `GetElem?.getElem!], ["List.pairwise_iff_getElem"]),
  ([`List.Pairwise, `GetElem.getElem], ["List.pairwise_iff_getElem"]),
  ([`List.zipIdx, `Membership.mem], ["List.mem_zipIdx_iff_getElem?"]),
  ([`List.find?, `GetElem?.getElem!], ["List.find?_eq_some_iff_getElem", "List.find?_eq_none"]),
  ([`List.findIdx?], ["List.findIdx?_eq_some_iff_getElem", "List.findIdx?_eq_none_iff"]),
  ([`Char], ["Char.le_def", "Char.lt_def", "UInt32.le_iff_toNat_le", "UInt32.lt_iff_toNat_lt"]),
  ([`Dvd.dvd, `Nat], ["Nat.dvd_iff_mod_eq_zero"]),
  ([`Dvd.dvd, `Int], ["Int.dvd_iff_emod_eq_zero"])]

/-- Lemmas that `grind` needs for a goal with all these constants, and that a search by rarity misses. -/
def companions : List (List Name × List String) := [
  ([`List.take], ["List.take_add_one", "List.take_of_length_le"]),
  ([`List.drop], ["List.drop_eq_getElem_cons", "List.drop_eq_nil_iff"]),
  ([`Inhabited.default], ["Nat.default_eq_zero", "Int.default_eq_zero"]),
  ([`Option.toList], ["Option.toList"]),
  ([`List.count], ["List.count_eq_length_filter"]),
  ([`List, `Membership.mem, `GetElem?.getElem!], ["List.mem_iff_getElem"]),
  ([`Array, `Membership.mem], ["Array.mem_iff_getElem"])]

def entriesFor (table : List (List Name × List String)) (claims : List Expr) : List String :=
  let present := constantsIn claims
  (table.filterMap fun (needs, lemmas) => if needs.all present.contains then some lemmas else none).flatten.eraseDups

/-- What linear arithmetic does not know of the products, remainders and powers in the claims. -/
def arithmetic (claims : List Expr) : MetaM (List String) := do
  let facts ← (← claims.foldlM (fun found e => subterms e found) #[]).toList.mapM fun e => do
    let #[type, _, _, _, a, b] := e.getAppArgs | return []
    let lemmas := match e.getAppFn.constName?, type.constName? with
      | ``HMul.hMul, ``Int => if a == b then ["Int.mul_nonneg", "Int.mul_nonneg_of_nonpos_of_nonpos"]
        else ["Int.mul_pos", "Int.mul_neg_of_pos_of_neg", "Int.mul_neg_of_neg_of_pos", "Int.mul_nonneg", "Int.mul_nonneg_of_nonpos_of_nonpos"]
      | ``HMul.hMul, ``Nat => ["Nat.le_mul_of_pos_left", "Nat.mul_pos"]
      | ``HMod.hMod, ``Int | ``HDiv.hDiv, ``Int => ["Int.emod_lt_of_pos", "Int.emod_nonneg", "Int.mul_ediv_add_emod"]
      | ``HMod.hMod, ``Nat | ``HDiv.hDiv, ``Nat => ["Nat.mod_lt", "Nat.div_add_mod"]
      | ``HPow.hPow, ``Nat => ["Nat.pow_pos"]
      | _, _ => []
    if lemmas.isEmpty || !b.hasFVar || !a.hasFVar && e.isAppOf ``HMul.hMul then return []
    lemmas.mapM fun lemma => return s!"@{lemma} {← argumentText a} {← argumentText b}"
  return facts.flatten.take 16

/-- Rewrites that lose nothing. A definition with next to no lemmas gets its newer name, or is unfolded. -/
def replacements (claims : List Expr) : MetaM (List String) := do
  let library ← library
  (constantsIn claims).filterMapM fun name => do
    let .defnInfo _ ← getConstInfo name | return none
    if [``List.all, ``List.any, ``Array.all, ``Array.any].contains name then return some s!"{name}_eq_true"
    if name == ``List.isPerm then return some "List.isPerm_iff"
    if let some newer := Linter.getDeprecatedNewName (← getEnv) name then return some s!"show @{name} = @{newer} from rfl"
    if library.counts.getD name 0 > 3 || (← inProject name) || (← isInstance name) || (← isMatcher name) || (← isRecursiveDefinition name) then return none
    some <$> nameText name
