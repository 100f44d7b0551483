package jsonfile

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/seeded"
)

type narrow struct {
	Known int `json:"known,omitempty"`
}

type wide struct {
	narrow
	Unknown string `json:"unknown,omitempty"`
}

func TestAnOlderProgramKeepsWhatANewerOneWrote(t *testing.T) {
	names, numbers := rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.IntRange(0, 2)
	seeded.Check(t, func(t *rapid.T) {
		saved, edited, want := map[string]wide{}, map[string]narrow{}, map[string]wide{}
		for name, n := range rapid.MapOf(names, numbers).Draw(t, "saved") {
			saved[name] = wide{narrow{n}, rapid.String().Draw(t, "unknown")}
		}
		for name, n := range rapid.MapOf(names, numbers).Draw(t, "edited") {
			edited[name], want[name] = narrow{n}, wide{narrow{n}, saved[name].Unknown}
		}
		before, _ := Encode(saved)
		next, _ := Encode(edited)
		var got map[string]wide
		merged, err := KeepUnknown[map[string]narrow](before, next)
		if err != nil || Decode(merged, &got) != nil || !maps.Equal(got, want) {
			t.Fatalf("got %s, %v; want %v", merged, err, want)
		}
	})
}

func TestASyntaxErrorHasItsPlace(t *testing.T) {
	err := Decode([]byte("\uFEFF{\r\n  \"known\": 1,\r\n  }"), &narrow{})
	if err == nil || !strings.Contains(err.Error(), "line 3, column 3") {
		t.Fatal(err)
	}
}

func TestMemberReadsOnlyTheTopObjectAndNoFurther(t *testing.T) {
	for content, want := range map[string]int{
		`{"owner": {"n": 1}, "name": "n", "n": 2, "rest": [broken`: 2,
		`{"owner": {"n": 1}}`: 0,
		`broken`:              0,
	} {
		if got, err := Member[int](strings.NewReader(content), "n"); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s gave %d, %v", content, got, err)
		}
	}
}
