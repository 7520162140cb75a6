package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

var errNotFound = errors.New("not found")

type metadata struct {
	Name, Namespace, UID string
	DeletionTimestamp    string
	Annotations          map[string]string
}

// call sends one request to the API server, which SSL_CERT_FILE makes this program trust.
func call(method, path, contentType string, body any) (io.ReadCloser, error) {
	token, err := os.ReadFile(serviceAccount + "token")
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	host := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	request, err := http.NewRequest(method, "https://"+host+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < 300 {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, errNotFound
	}
	return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
}

func get(path string, into any) error {
	body, err := call(http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(into)
}

func write(method, path, contentType string, object any) error {
	body, err := call(method, path, contentType, object)
	if err != nil {
		return err
	}
	return body.Close()
}

// watch hands every object of a collection to handle, and again at each change. A new watch begins
// with all objects, so ending one is also how a failure is tried again.
func watch[T any](collection string, handle func(T) error) {
	for range time.Tick(500 * time.Millisecond) {
		body, err := call(http.MethodGet, collection+"?watch=true&timeoutSeconds=300", "", nil)
		if err != nil {
			log.Print(err)
			continue
		}
		for events := json.NewDecoder(body); ; {
			var event struct{ Object T }
			if events.Decode(&event) != nil {
				break
			}
			if err := handle(event.Object); err != nil && !errors.Is(err, errNotFound) {
				log.Print(err)
				time.AfterFunc(time.Second, func() { _ = body.Close() }) // after the other objects have had their turn
			}
		}
		_ = body.Close()
	}
}
