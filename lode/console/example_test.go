package console_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/console"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func ExampleNew() {
	engine, err := lode.Open(context.Background(), lode.Config{Model: scripted.New()})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	api, mux := httpapi.New(engine, httpapi.Options{}), http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", api))
	mux.Handle("/agent/console/", http.StripPrefix("/agent/console", api.Guard(console.New(console.Options{}))))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://localhost/agent/console/", nil))
	fmt.Println(page.Code, page.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
