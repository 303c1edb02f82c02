// Package luntest is a stand-in for lun and for linen, for tests.
package luntest
