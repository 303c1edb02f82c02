package httpapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
)

func Example() {
	engine, err := lode.Open(context.Background(), lode.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	api := httpapi.New(engine, httpapi.Options{Authorize: httpapi.Token(lode.NewSecret("sesame"))})
	mux := http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", api))

	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/agent/v0/sessions", nil)
	r.Header.Set("Authorization", "Bearer sesame")
	mux.ServeHTTP(w, r)
	fmt.Println(w.Code, w.Body)
	// Output: 200 {"sessions":[]}
}
