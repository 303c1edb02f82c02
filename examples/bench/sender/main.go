// Sender is the least that a harness on net/http can do. It posts the requests
// that lode made, decodes nothing, and syncs a log twice a step.
//
//	sender URL LAST-REQUEST SIZES
//
// Each request is a prefix of the last one, closed again, so that one and the
// size of each, in a JSON array, describe them all.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

const closing = "]}"

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: sender URL LAST-REQUEST SIZES")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("done")
}

func run(url, lastFile, sizesFile string) error {
	last, errLast := os.ReadFile(lastFile)
	list, errList := os.ReadFile(sizesFile)
	var sizes []int
	if err := cmp.Or(errLast, errList, json.Unmarshal(list, &sizes)); err != nil {
		return err
	}
	journal, err := os.Create("journal")
	if err != nil {
		return err
	}
	defer journal.Close()
	store := func(data []byte) error {
		_, err := journal.Write(data)
		return cmp.Or(err, journal.Sync())
	}

	stored := 0
	for _, size := range sizes {
		open := last[:size-len(closing)]
		if err := store(open[stored:]); err != nil {
			return err
		}
		stored = len(open)
		reply, err := post(url, open)
		if err = cmp.Or(err, store(reply)); err != nil {
			return err
		}
	}
	return nil
}

func post(url string, open []byte) ([]byte, error) {
	req, err := http.NewRequest(http.MethodPost, url, io.MultiReader(bytes.NewReader(open), strings.NewReader(closing)))
	if err != nil {
		return nil, err
	}
	req.ContentLength = int64(len(open) + len(closing))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	return io.ReadAll(resp.Body)
}
