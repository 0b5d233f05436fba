package v1

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// UnmarshalJSON does not fail on a bad field. The schema admits values that the
// core types reject, such as the quantity "1e1.5", and one such Plant would
// otherwise break every list of Plants. Err reports the field instead.
func (s *PlantSpec) UnmarshalJSON(data []byte) error {
	type plain PlantSpec
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	*s = PlantSpec{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fmt.Appendf(nil, "{%q:%s}", name, fields[name])
		err := checkQuantities(field)
		if err == nil {
			err = json.Unmarshal(field, (*plain)(s))
		}
		if err != nil {
			s.unreadable = fmt.Sprintf("spec.%s: %v", name, err)
		}
	}
	return nil
}

// hugeQuantity matches a quantity that is far beyond any real one.
var hugeQuantity = regexp.MustCompile(`[eE][-+]?[0-9]{3}|.{64}`)

// checkQuantities refuses what would take the quantity parser minutes, such as
// "1e-999999999", during which no other Plant would be read.
func checkQuantities(spec []byte) error {
	var raw struct {
		Resources struct{ Limits, Requests map[string]json.RawMessage }
		Env       []struct {
			ValueFrom struct {
				ResourceFieldRef struct{ Divisor json.RawMessage }
			}
		}
	}
	if err := json.Unmarshal(spec, &raw); err != nil {
		return err
	}
	quantities := slices.AppendSeq(slices.Collect(maps.Values(raw.Resources.Limits)), maps.Values(raw.Resources.Requests))
	for _, variable := range raw.Env {
		quantities = append(quantities, variable.ValueFrom.ResourceFieldRef.Divisor)
	}
	if slices.ContainsFunc(quantities, func(quantity json.RawMessage) bool { return hugeQuantity.Match(quantity) }) {
		return errors.New("a quantity is too long, or has an exponent of more than two digits")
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
