/-! Lists of hosts, as `egress.Hosts` has them. -/

namespace Policy

/-- Where a connection goes, or a pattern for that. -/
structure Target where
  /-- The parts of the name, between its dots. The first of a pattern may be `*`. -/
  host : List String
  /-- Zero in a pattern that holds for every port. -/
  port : Nat

/-- Whether the pattern matches all that `t` does. -/
def Target.covers (pattern t : Target) : Bool :=
  (pattern.port == 0 || pattern.port == t.port) &&
  (pattern.host == t.host || pattern.host.head? == some "*" && pattern.host.tail.isSuffixOf t.host.tail)

theorem Target.covers_trans {a b c : Target} : a.covers b → b.covers c → a.covers c := by
  simp only [covers, Bool.and_eq_true, Bool.or_eq_true, beq_iff_eq, List.isSuffixOf_iff_suffix]
  grind [List.IsSuffix.trans]

/-- `none` is no list at all, and leaves nothing out. -/
abbrev Hosts := Option (List Target)

namespace Hosts

def allows : Hosts → Target → Bool
  | none, _ => true
  | some patterns, t => patterns.any (·.covers t)

def within : Hosts → Hosts → Bool
  | none, outer => outer.isNone
  | some patterns, outer => patterns.all (allows outer)

def intersect : Hosts → Hosts → Hosts
  | none, b => b
  | a, none => a
  | some a, some b => some (a.filter (allows (some b)) ++ b.filter (allows (some a)))

theorem allows_of_within {a outer : Hosts} {t : Target} (h : within a outer) : allows a t → allows outer t := by
  cases a <;> cases outer <;> simp_all [within, allows]
  grind [Target.covers_trans]

theorem allows_of_intersect {a b : Hosts} {t : Target} : allows (intersect a b) t → allows a t ∧ allows b t := by
  cases a <;> cases b <;> simp_all [intersect, allows]
  grind [Target.covers_trans]

end Policy.Hosts
