// Package policytest holds the engine to the Lean model of its permission rules,
// which is in policy/model. Random events are played on both, and what comes of
// each must be the same.
package policytest
