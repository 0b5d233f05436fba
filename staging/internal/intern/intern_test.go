package intern

import (
	"maps"
	"reflect"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyEqualMapsAreShared(t *testing.T) {
	two, one := map[string]string{"a": "1", "b": "2"}, map[string]string{"a": "1,b=2"}
	first, second := Map(two), Map(maps.Clone(two))
	if !maps.Equal(first, two) || reflect.ValueOf(first).Pointer() != reflect.ValueOf(second).Pointer() {
		t.Errorf("%v and %v are not one map", first, second)
	}
	if have := Map(one); !maps.Equal(have, one) {
		t.Errorf("%v has become %v", one, have)
	}
}

func TestATableKeepsWhatIsAskedForAndIsEmptyAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table recent[string, *int]
		ask := func() *int { return table.share("key", func() *int { return new(1) }) }
		first := ask()
		for range 4 {
			time.Sleep(generation - time.Millisecond) //nolint:forbidigo // the clock is fake
			if ask() != first {
				t.Fatal("A value in use was forgotten")
			}
		}
		time.Sleep(2 * generation) //nolint:forbidigo // the clock is fake
		synctest.Wait()
		if table.young != nil || table.old != nil {
			t.Errorf("It still holds %v and %v", table.young, table.old)
		}
	})
}
