module github.com/lode-agent/lode

go 1.26
