/-! Lists of tools, as `policy.Allowlist` has them. -/

namespace Policy

/-- `none` is no list at all, and allows every tool. `some []` allows none. -/
abbrev Allowlist := Option (List String)

namespace Allowlist

def allows : Allowlist → String → Bool
  | none, _ => true
  | some names, tool => names.contains tool

def intersect : Allowlist → Allowlist → Allowlist
  | none, b => b
  | some names, b => some (names.filter (allows b))

def within : Allowlist → Allowlist → Bool
  | none, outer => outer.isNone
  | some names, outer => names.all (allows outer)

@[simp] theorem allows_intersect (a b : Allowlist) (tool : String) :
    allows (intersect a b) tool ↔ allows a tool ∧ allows b tool := by
  cases a <;> simp [intersect, allows]

theorem allows_of_within {a outer : Allowlist} {tool : String} (h : within a outer) : allows a tool → allows outer tool := by
  cases a <;> cases outer <;> simp_all [within, allows]

end Policy.Allowlist
