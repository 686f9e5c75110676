package streams

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const maxSettingsBytes = 4 << 10

type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	*a = age(d)
	return err
}

// applySettings changes the settings that a request's body names.
func applySettings(s *queue.Settings, body []byte) error {
	type change struct {
		KeepAge      *age   `json:"keep_age"`
		KeepBytes    *int64 `json:"keep_bytes"`
		KeepConsumed *bool  `json:"keep_consumed"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&change{(*age)(&s.KeepAge), &s.KeepBytes, &s.KeepConsumed}); err != nil {
		return frontend.Refuse(http.StatusBadRequest, `settings are like {"keep_age": "48h", "keep_bytes": 1000000, "keep_consumed": true}: %v`, err)
	}
	return nil
}

func (s *server) configure(w http.ResponseWriter, r *http.Request) error {
	if err := frontend.ParametersOf(r).Err(); err != nil {
		return err
	}
	body, err := frontend.ReadBody(w, r, maxSettingsBytes)
	if err != nil {
		return err
	}
	defer body.Release()
	settings := s.usual
	if err := applySettings(&settings, body.Bytes); err != nil {
		return err
	}
	q, made, err := s.Store.Create(r.PathValue("queue"), settings)
	if err == nil && !made {
		err = q.Configure(func(old *queue.Settings) error { return applySettings(old, body.Bytes) })
	}
	return confirm(w, err)
}

func (s *server) removal(remove func(*queue.Queue) error) frontend.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := frontend.ParametersOf(r).Err(); err != nil {
			return err
		}
		q, err := s.QueueOf(r)
		if err == nil {
			err = remove(q)
		}
		return confirm(w, err)
	}
}

func confirm(w http.ResponseWriter, err error) error {
	if err == nil {
		frontend.Extend(w, 0)
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
