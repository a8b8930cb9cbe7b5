"""Other languages' words for trouble and success, put into English so that one set of rules reads them all.

Only the rules see this English. What is stored and quoted stays as the tool wrote it.
"""

# English, then what stands for it. Longer phrases come before the words within them.
_LATIN = """
fatal: schwerwiegender, schwerwiegend, fatale
failed: fehlgeschlagen, gescheitert, échoué, échec, falló, fallido, falhou, fallito
not found: nicht gefunden, introuvable, no encontrad, não encontrad, non trovato
cannot: nicht möglich, impossible de, no se puede, no se pudo, não foi possível, impossibile
could not: konnte nicht
is not: existiert nicht, n'existe pas, no existe, não existe, ist nicht, sind nicht
missing: fehlt, fehlende, manquant
invalid: ungültig, inválid
unknown: unbekannt, inconnu, desconocid
denied: verweigert, keine berechtigung, refusé, denegad
aborted: abgebrochen, abbruch, beende mit, abandon.
error status: fehlerstatus
error: fehler, erreur, errore
warning: warnungen, warnung, avertissement, advertencia
note: anmerkung, hinweis, remarque
success: erfolgreich, réussi, succès
completed: abgeschlossen
"""
_OTHERS = """
fatal: 致命的, 致命, 严重, 嚴重
not found: 找不到, 未找到, 見つかりません, 見つけられません, 不存在, 不是内部, 存在しません, не найден, 찾을 수 없
cannot: 无法, 無法, 不能, できません, できない, невозможно, 수 없
could not: 未能, не удалось
is not: ません, 不是, 没有, 沒有, 未定义, 未声明, 未設定, 未设置, 未配置, 不支持, 없습니다, 않습니다
missing: 缺少, 不足, 缺失
in use: 被占用, 使用中
invalid: 无效, 無効, 不正, 非法, 不合法
denied: 拒绝, 拒否, 権限が
timed out: 超时, タイムアウト
failed: 未完成, 未成功, 不成功, 失败, 失敗, 실패, сбой
aborted: 中止, 中断, 终止, 異常終了, 중단, прервано
error: 错误, 錯誤, エラー, 出错, 异常, 例外, 오류, 에러, ошибка, ошибки, ошибок
warning: 警告, 경고, предупреждение
note: 附注, 備考, 提示, 注意, ヒント, замечание
info: 情報, 信息
success: 成功, 正常に, 성공, успешно
completed: 完了, 完成, 완료
exit: 終了, 退出, 종료
status: ステータス, 状态, コード, 代码
previous: 前次, 上次, 前の, 上記, 以上, 上面
occurred: 発生, 发生, 出现
build: ビルド, 构建, 生成, 编译, コンパイル, 빌드, сборка, сборки
install: インストール, 安装, 설치, セットアップ, 初期化, 初始化, 还原
deploy: デプロイ, 部署, 배포
task: 処理, 处理, タスク, 任务, 操作, 作業, 작업, スクリプト, 脚本, コマンド, 命令, 程序
continue: 続行, 继续
run: 実行, 执行, 运行
see: 確認, 参照, 查看, 请
details: 詳細, 详细, 详情, ログ, 日志
the: 由于, 已, 将, 以, 的, 了, 个, 個, 件
"""


def _glossary(table: str) -> list[tuple[str, str]]:
    rows = (row.split(": ") for row in table.strip().split("\n"))
    return [(phrase, f" {english} ") for english, phrases in rows for phrase in phrases.split(", ")]


_ALL = _glossary(_LATIN + _OTHERS.lstrip())
_ASCII = [entry for entry in _ALL if entry[0].isascii()]
_WIDE_MARKS = "：，。、；！？（）【】「」“”‘’«»„"
# Hiragana spell Japanese particles and endings, which say as little as `the` and `was`.
_PLAIN = str.maketrans(_WIDE_MARKS, ":,.,;!?()[]'''''''''") | dict.fromkeys(range(0x3041, 0x3097), " ")


def in_english(lower: str) -> str:
    """The text with English for each word that the rules know. It keeps its lines."""
    is_ascii = lower.isascii()
    for phrase, english in _ASCII if is_ascii else _ALL:
        if phrase in lower:
            lower = lower.replace(phrase, english)
    return lower if is_ascii else lower.translate(_PLAIN)


def with_english_label(text: str) -> str:
    """`error: …` for `Fehler: …`, `错误：…` or `[エラー] …`."""
    bracketed = text.startswith(("[", "【"))
    label, end, rest = text.replace("】", "]", 1).partition("]") if bracketed else text.partition(":")
    if not end or len(label) > 30 or (english := in_english(label.lower())) == label.lower():
        return text
    words = english.strip("[ ").split()
    if words and all(word in ("fatal", "error", "failed", "warning", "note", "info") for word in words):
        return f"[{words[-1]}]{rest}" if bracketed else f"{words[-1]}:{rest}"
    return text
