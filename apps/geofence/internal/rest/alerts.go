package rest

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/runtime/web"
)

const defaultAlerts = 100

func parseEvents(names string) (events []fleet.Event, err error) {
	for _, name := range strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' }) {
		event, err := fleet.ParseEvent(name)
		if err != nil {
			return nil, err
		} else if !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return events, nil
}

// filters adds the parameters that a page of alerts and an export share.
func filters(search *fleet.FindAlerts, p parameters) parameters {
	now := time.Now().UTC()
	moment := func(text string) (time.Time, error) { return api.ParseTime(text, now) }
	groups := func(names string) ([]fleet.GroupID, error) { return fleet.ParseGroups(strings.Split(names, ",")) }
	maps.Copy(p, parameters{
		"vehicle": into(&search.Vehicle, fleet.ParseVehicleID), "place": into(&search.Place, fleet.ParsePlaceID),
		"event": into(&search.Events, parseEvents), "since": into(&search.Since, moment), "until": into(&search.Until, moment),
		"after": into(&search.Cursor, whole[uint64]), "group": into(&search.Groups, groups),
	})
	return p
}

func readSearch(r *http.Request) (search fleet.FindAlerts, limit int, err error) {
	var order string
	limit = defaultAlerts
	p := filters(&search, parameters{})
	p["order"], p["limit"] = into(&order, text), into(&limit, pageLimit)
	p["cursor"] = p["after"] // it is read later, so it wins on a poll's second page
	if err := p.read(r); err != nil {
		return search, 0, err
	}
	switch polling := r.URL.Query().Get("after") != ""; {
	case order == "newest" && polling:
		err = errors.New("with after, the oldest come first")
	case order != "" && order != "newest" && order != "oldest":
		err = fmt.Errorf("%.40q is neither newest nor oldest", order)
	default:
		search.NewestFirst = order != "oldest" && !polling
	}
	return search, limit, invalidField("order", err)
}

func (s *service) listAlerts(w http.ResponseWriter, r *http.Request) error {
	search, limit, err := readSearch(r)
	if err != nil {
		return err
	}
	if err := s.respell(r.Context(), &search); err != nil {
		return err
	}
	answer, more := api.AlertPage{Alerts: []report.Alert{}}, true
	for looks := 0; more && len(answer.Alerts) < limit && looks < maxLooks; looks++ {
		search.Limit = uint32(limit - len(answer.Alerts))
		page, err := ask(r.Context(), s.system.Receiver.FindAlerts, &search)
		if err != nil {
			return err
		}
		for i := range page.Alerts {
			answer.Alerts = append(answer.Alerts, report.Of(&page.Alerts[i], page.Origin))
		}
		search.Cursor, more = page.Cursor, page.More
	}
	if !search.NewestFirst {
		answer.Through = search.Cursor
	}
	if more {
		answer.Next = strconv.FormatUint(search.Cursor, 10)
	}
	web.WriteJSON(w, http.StatusOK, answer)
	return nil
}
