"""The report of time spent waiting. A count follows its label, so that it needs no plural."""

MESSAGES = {
    "waits_of_last": {"en": "Waits in the last {span}", "ru": "Ожидания за последние {span}"},
    "waits_of_session": {"en": "Waits in the latest session", "ru": "Ожидания в последней сессии"},
    "waits_of_all": {"en": "All recorded waits", "ru": "Все записанные ожидания"},
    "waits_none": {"en": "There are none.", "ru": "Ожиданий нет."},
    "waits_stood_still": {"en": "Hermes stood still: {total}", "ru": "Hermes простоял: {total}"},
    "waits_deferred_apart": {
        "en": "Deferred, not counted: {total}",
        "ru": "Отложенные, не в счёт: {total}",
    },
    "waits_group": {
        "en": "{name}: {total}\n"
        "waits {waits}, answered {answered}, unanswered {unanswered}\n"
        "median {median}, longest {longest}",
        "ru": "{name}: {total}\n"
        "всего {waits}, с ответом {answered}, без ответа {unanswered}\n"
        "медиана {median}, макс. {longest}",
    },
    "waits_one": {
        "en": "{when}: {wait}\n{kind}, {platform}, {ending}",
        "ru": "{when}: {wait}\n{kind}, {platform}, {ending}",
    },
    "waits_more": {
        "en": "More rows: {count}. To see them all, run hermes-dq waits in a terminal.",
        "ru": "Ещё строк: {count}. Все они видны в терминале: hermes-dq waits.",
    },
    "waits_no_platform": {"en": "unknown", "ru": "неизвестно"},
    "waits_kind_approval": {"en": "approval", "ru": "разрешение"},
    "waits_kind_clarify": {"en": "clarify", "ru": "уточнение"},
    "waits_kind_sudo": {"en": "sudo", "ru": "пароль"},
    "waits_kind_deferred": {"en": "deferred", "ru": "отложенные"},
    "waits_ended_answered": {"en": "answered", "ru": "есть ответ"},
    "waits_ended_timed_out": {"en": "timed out", "ru": "время вышло"},
    "waits_ended_withdrawn": {"en": "withdrawn", "ru": "отозвано"},
    "waits_ended_undelivered": {"en": "not delivered", "ru": "не доставлено"},
    "waits_ended_unanswered": {"en": "unanswered", "ru": "без ответа"},
    "waits_ended_empty": {"en": "empty answer", "ru": "пустой ответ"},
    "waits_ended_failed": {"en": "failed", "ru": "сбой"},
    "waits_cleared": {
        "en": "Waits cleared: {count}. Questions are untouched.",
        "ru": "Удалено записей об ожидании: {count}. Вопросы не тронуты.",
    },
    "waits_unknown_word": {"en": "Unknown word “{word}”", "ru": "Непонятное слово «{word}»"},
    "waits_clear_alone": {
        "en": "“{word}” empties the whole ledger, and takes no other word",
        "ru": "«{word}» очищает весь журнал и пишется без других слов",
    },
    "waits_conflict": {
        "en": "“{word}” contradicts an earlier word",
        "ru": "«{word}» противоречит слову перед ним",
    },
    "waits_bad_count": {
        "en": "“{word}” is neither a period, such as 6h, nor a count from 1 to {most} for recent",
        "ru": "«{word}» — не период вроде 6h и не число от 1 до {most} для recent",
    },
    "waits_usage": {
        "en": "Usage: {command} [PERIOD] [VIEW]\n"
        "Period: session, all, 6h, 7d (default 24h)\n"
        "View: platforms, days, recent [1..{most}]\n"
        "To empty the ledger: {command} clear",
        "ru": "Формат: {command} [ПЕРИОД] [ВИД]\n"
        "Период: session, all, 6h, 7d (иначе 24h)\n"
        "Вид: platforms, days, recent [1..{most}]\n"
        "Очистить журнал: {command} clear",
    },
}
