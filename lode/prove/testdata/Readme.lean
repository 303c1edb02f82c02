def total : Nat → Nat
  | 0 => 0
  | n + 1 => total n + (n + 1)

def rev : List α → List α → List α
  | [], acc => acc
  | x :: xs, acc => rev xs (x :: acc)

theorem total_eq (n : Nat) : 2 * total n = n * (n + 1) := by
  sorry

theorem rev_eq (xs acc : List α) : rev xs acc = xs.reverse ++ acc := by
  sorry

theorem rev_self (xs : List Nat) : rev xs [] = xs := by
  sorry
