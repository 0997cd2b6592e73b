package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// longDuration is a flag's duration that may also be whole days, such as 30d.
type longDuration time.Duration

func (*longDuration) Type() string { return "DURATION" }

func (d *longDuration) String() string {
	if time.Duration(*d) == 0 {
		return "0"
	}
	if time.Duration(*d)%day == 0 {
		return strconv.Itoa(int(time.Duration(*d)/day)) + "d"
	}
	return time.Duration(*d).String()
}

func (d *longDuration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, notWhole := strconv.ParseUint(number, 10, 64); notWhole == nil && days <= uint64(math.MaxInt64/day) {
			parsed, err = time.Duration(days)*day, nil
		}
	}
	if err != nil || parsed < 0 {
		return errors.New("write a duration such as 90m, 12h or 30d")
	}
	*d = longDuration(parsed)
	return nil
}
