package queue

import "slices"

// LabelIn returns the value of one, or "".
func LabelIn(s *Settings, name string) string {
	for _, label := range s.Labels {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}

// SetLabel adds one, or changes it. Like RemoveLabel, it leaves alone a list that others may share.
func SetLabel(s *Settings, name, value string) {
	RemoveLabel(s, name)
	s.Labels = append(s.Labels, Label{Name: name, Value: value})
}

// RemoveLabel removes one, if it is there.
func RemoveLabel(s *Settings, name string) {
	s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), func(l Label) bool { return l.Name == name })
}
