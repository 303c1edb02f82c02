// Package realmodel tests lode against llama.cpp's server and Ollama, with a
// small real model that was trained to call tools. Its tests have the build tag
// realmodel: run "make test-model".
package realmodel
