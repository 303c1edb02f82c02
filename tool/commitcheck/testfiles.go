package commitcheck

import "github.com/lode-agent/lode/repo"

var testPaths = []*pattern{
	newPattern(`(?i)(?:^|/)(?:tests?|spec|__tests__|__snapshots__|testdata|testsuite|e2e|[^/]+[._-]tests?)/`),
	newPattern(`(?:^|/)[^/]*[a-z0-9]Tests?/`),                                              // androidTest, AppTests, MathlibTest
	newPattern(`(?:^|/)(?:test[_-][^/]+|tests?|conftest)\.\w+$`),                           // Python, C, Rust, R
	newPattern(`[._-](?:tests?|unittest)\.\w+$|[._](?:spec|cy)\.(?:rb|lua|[cm]?[jt]sx?)$`), // Go, C++, Elixir, JavaScript, Ruby
	newPattern(`(?:Tests?|Spec|[a-z]IT)\.(?:java|kt|scala|groovy|cs|fs|swift|php|hs)$|Tests?\.lean$`),
	newPattern(`(?:^|/)Test[A-Z][^/]*\.(?:java|lean)$|\.(?:t|bats|feature)$`),
}

// Tests returns the test files among changes that were modified or deleted,
// going by the names that the common languages give to tests and their folders.
func Tests(changes []repo.Change) []string {
	var paths []string
	for _, change := range changes {
		if change.Kind != repo.Added && anyMatches(testPaths, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}
