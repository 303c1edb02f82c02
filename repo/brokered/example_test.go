package brokered_test

import (
	"fmt"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/brokered"
)

func ExampleCheck() {
	gitlab := liaison.Identity{Provider: "gitlab"}
	fmt.Println(brokered.Check(repo.Source{URL: "https://gitlab.com/acme/books.git"}, gitlab))
	fmt.Println(brokered.Check(repo.Source{URL: "https://gitlab.com/acme/team/books.git"}, gitlab))
	fmt.Println(brokered.Check(repo.Source{URL: "https://github.com/acme/books.git"}, gitlab))
	// Output:
	// <nil>
	// the broker reaches only repositories named owner/name, not acme/team/books
	// the warrant's provider is "gitlab", and this repository needs "github"
}
