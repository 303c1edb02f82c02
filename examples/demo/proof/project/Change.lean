/-- An amount as whole dollars, and the cents that are left. -/
def split (cents : Nat) : Nat × Nat := (cents / 100, cents % 100)

theorem nothing_lost (cents : Nat) : (split cents).1 * 100 + (split cents).2 = cents := by
  sorry
