package endpoints

import (
	"math"
	"slices"
)

// capacity is how many addresses an Endpoints object lists at most.
const capacity = 1000

// truncate cuts subsets down to limit addresses in all, unready ones first, and reports whether it had to.
func truncate(subsets []subset, limit int) ([]subset, bool) {
	var ready, unready []*[]*member
	for i := range subsets {
		ready, unready = append(ready, &subsets[i].ready), append(unready, &subsets[i].unready)
	}
	if count(ready)+count(unready) <= limit {
		return subsets, false
	}
	ration(ready, limit)
	ration(unready, limit-count(ready))
	// The API server refuses a subset that lists nobody.
	return slices.DeleteFunc(subsets, func(s subset) bool { return len(s.ready)+len(s.unready) == 0 }), true
}

// ration shares room among lists by their lengths. Shares round up, at the last lists' expense.
func ration(lists []*[]*member, room int) {
	total, left := count(lists), room
	if total <= room {
		return
	}
	for _, list := range lists {
		// In floating point, since whole numbers would now and then give one fewer than stock has published.
		share := int(math.Ceil(float64(len(*list)) / float64(total) * float64(room)))
		*list = (*list)[:min(share, left, len(*list))]
		left -= len(*list)
	}
}

func count(lists []*[]*member) (total int) {
	for _, list := range lists {
		total += len(*list)
	}
	return total
}
