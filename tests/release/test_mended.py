"""What 0.1.0 spoilt or missed is judged again from the values as sent."""


def column(server, device, name):
    return [row[name] for row in server.readings("spoilt", device=device)]


def test_a_flight_that_a_mistaken_zero_had_wiped_out_is_back(upgraded):
    assert set(column(upgraded, "zeroed", "grade")) == {"moderate"}


def test_a_reading_that_was_over_an_earlier_sensors_range_stays_so(upgraded):
    assert (
        column(upgraded, "new-sensor", "grade")
        == ["safe"] * 5 + ["severe"] + ["safe"] * 4 + ["moderate"] * 10
    )
    (earlier,) = upgraded.get("devices/new-sensor")["earlier_channels"]
    assert earlier["channels"]["h2s"]["range_ppm"] == 20


def test_a_frozen_run_that_came_newest_first_is_found(upgraded):
    assert set(column(upgraded, "newest-first", "h2s_status")) == {"frozen"}


def test_a_hazard_in_a_short_dropout_is_on_the_map(upgraded):
    zones = upgraded.zones("spoilt", to="2100-01-01T00:00:00Z")
    assert {zone["grade"] for zone in zones if "between_fixes" in zone["flags"]} == {"severe"}
    assert column(upgraded, "dropout", "flags").count("between_fixes") == 4
