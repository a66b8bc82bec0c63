"""Dates and durations. The process's locale is Hermes's, so we do not use it."""

MESSAGES = {
    "weekdays": {"en": "Mon Tue Wed Thu Fri Sat Sun", "ru": "пн вт ср чт пт сб вс"},
    "months": {
        "en": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
        "ru": "янв фев мар апр мая июн июл авг сен окт ноя дек",
    },
    "time": {"en": "{weekday} {day} {month}, {clock}", "ru": "{weekday} {day} {month}, {clock}"},
    "time_with_year": {
        "en": "{weekday} {day} {month} {year}, {clock}",
        "ru": "{weekday} {day} {month} {year}, {clock}",
    },
    "days": {"en": "{count} d", "ru": "{count} дн"},
    "hours": {"en": "{count} h", "ru": "{count} ч"},
    "minutes": {"en": "{count} min", "ru": "{count} мин"},
    "seconds": {"en": "{count} s", "ru": "{count} с"},
}
