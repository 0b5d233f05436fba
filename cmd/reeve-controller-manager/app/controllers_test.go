package app

import "testing"

func TestEveryControllerHasAStartFunction(t *testing.T) {
	for _, row := range table(newOptions()) {
		if row.Start == nil {
			t.Errorf("%s has none", row.Name)
		}
	}
}
