package fleet

import "slices"

// GroupNames returns groups as text, or nil for none.
func GroupNames(groups []GroupID) (names []string) {
	for _, group := range groups {
		names = append(names, group.String())
	}
	return names
}

// ParseGroups returns the groups with some names, in order, each once.
func ParseGroups(names []string) (groups []GroupID, _ error) {
	for _, name := range names {
		group, err := ParseGroupID(name)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	slices.SortFunc(groups, GroupID.Compare)
	groups = slices.Compact(groups)
	return groups, Within("their number", len(groups), 0, MaxGroupsOfOne)
}

// Join puts a vehicle in some groups, and in no others.
func (e Vehicle) Join(groups []GroupID) {
	e.Groups().Clear()
	for _, group := range groups {
		e.Groups().Add(group)
	}
	e.SetGrouped(len(groups) > 0)
}
