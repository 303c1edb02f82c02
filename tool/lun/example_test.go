package lun_test

import (
	"fmt"

	"github.com/lode-agent/lode/tool/lun"
)

func ExampleTarget() {
	_, err := lun.Target(lun.Options{}, "double")
	fmt.Println(err)
	// Output: no lun is configured
}
