package sqs

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const maxReceiveCount = 1000

var (
	redrive      = attribute{name: "RedrivePolicy"} // applyRedrive sets it
	redriveAllow = attribute{name: "RedriveAllowPolicy", clean: cleanAllowPolicy}
)

type redrivePolicy struct {
	Target   string      `json:"deadLetterTargetArn"`
	Receives json.Number `json:"maxReceiveCount"`
}

type allowPolicy struct {
	Permission string   `json:"redrivePermission"`
	Sources    []string `json:"sourceQueueArns"`
}

func cleanAllowPolicy(text string) (string, bool) {
	var p allowPolicy
	if _, valid := document(text); !valid || text == "" {
		return text, valid
	} else if json.Unmarshal([]byte(text), &p) != nil {
		return text, false
	} else if p.Permission == "byQueue" {
		return text, len(p.Sources) >= 1 && len(p.Sources) <= 10
	}
	return text, (p.Permission == "allowAll" || p.Permission == "denyAll") && len(p.Sources) == 0
}

func takesDeadLetters(target *queue.Settings, source string) bool {
	p := allowPolicy{Permission: "allowAll"}
	_ = json.Unmarshal([]byte(redriveAllow.get(target)), &p) // it is clean, or there is none
	return p.Permission == "allowAll" || slices.ContainsFunc(p.Sources, func(arn string) bool { return nameIn(arn) == source })
}

func (c *call) applyRedrive(name string, s *queue.Settings, text string) error {
	if text == "" {
		s.DeadLetters, s.MaxReceives = "", 0
		queue.RemoveLabel(s, redrive.name)
		return nil
	}
	refuse := func(reason string) error { return invalid(text, redrive.name, reason) }
	var p redrivePolicy
	if _, valid := document(text); !valid || json.Unmarshal([]byte(text), &p) != nil {
		return refuse("Redrive policy is not a valid JSON map.")
	}
	receives, badCount := strconv.Atoi(p.Receives.String())
	switch target, err := c.Store.Get(nameIn(p.Target)); {
	case p.Target == "":
		return refuse("Redrive policy does not contain mandatory attribute: deadLetterTargetArn.")
	case p.Receives == "":
		return refuse("Redrive policy does not contain mandatory attribute: maxReceiveCount.")
	case badCount != nil || receives < 1 || receives > maxReceiveCount:
		return refuse("Invalid value for maxReceiveCount: " + p.Receives.String() + ", valid values are from 1 to 1000 both inclusive.")
	case nameIn(p.Target) == "":
		return refuse("Invalid value for deadLetterTargetArn.")
	case err != nil:
		return refuse("Dead letter target does not exist.")
	case target.Name() == name:
		return refuse("A queue cannot be its own dead-letter queue.")
	case target.Setup().Ordered != s.Ordered:
		return refuse("Dead-letter queue must be same type of queue as the source.")
	case !takesDeadLetters(&target.Setup().Settings, name):
		return refuse("The dead-letter queue's RedriveAllowPolicy does not allow this source.")
	}
	s.DeadLetters, s.MaxReceives = nameIn(p.Target), uint32(receives)
	clean, err := json.Marshal(p)
	queue.SetLabel(s, redrive.name, string(clean))
	return err
}
