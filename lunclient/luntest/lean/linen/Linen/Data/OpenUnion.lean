namespace Data.OpenUnion

/-- One request to one of the effects in a row. -/
inductive Union : List (Type → Type) → Type → Type 1
  | here {e row α} : e α → Union (e :: row) α
  | there {e row α} : Union row α → Union (e :: row) α

/-- The effect `e` is in `row`. -/
class Member (e : Type → Type) (row : List (Type → Type)) where
  inj {α} : e α → Union row α
  prj {α} : Union row α → Option (e α)

instance {e f row} [Member e row] : Member e (f :: row) where
  inj request := .there (Member.inj request)
  prj | .here _ => none | .there rest => Member.prj rest

instance {e row} : Member e (e :: row) where
  inj := .here
  prj | .here request => some request | .there _ => none

end Data.OpenUnion
