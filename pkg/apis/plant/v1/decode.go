package v1

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// UnmarshalJSON does not fail on a bad field. The schema admits values that the
// core types reject, such as the quantity "1e1.5", and one such Plant would
// otherwise break every list of Plants. Err reports the field instead.
func (s *PlantSpec) UnmarshalJSON(data []byte) error {
	type plain PlantSpec
	*s = PlantSpec{}
	if json.Unmarshal(data, (*plain)(s)) == nil {
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	*s = PlantSpec{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, fields[name]), (*plain)(s)); err != nil {
			s.unreadable = fmt.Sprintf("spec.%s: %v", name, err)
		}
	}
	return nil
}

// Err names a field that could not be decoded. Do not act on such a spec, or write it back.
func (s *PlantSpec) Err() error {
	if s.unreadable == "" {
		return nil
	}
	return errors.New(s.unreadable)
}
