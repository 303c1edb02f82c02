package skill_test

import (
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode/skill"
)

func Example() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(project)
	place, _ := skill.ForProject(skill.Claude, project)
	fmt.Println(place.Install(false))
	fmt.Println(place.Install(false))
	// Output:
	// true <nil>
	// false <nil>
}
