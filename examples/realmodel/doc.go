// Package realmodel tests lode against llama.cpp's server and a small real
// chat model. Its tests have the build tag realmodel: run "make test-model".
package realmodel
