"""What a column's name says about it."""

import re
import unicodedata

from nnviz.core.text import spellings
from nnviz.data.reading.numerals import folded
from nnviz.data.table import Table

ID = re.compile(
    r"(.* )?(id|uuid)|id (no|number)|(row|sample|serial|s|sl|sr|student|case|record|code) ?(no|num|number|id)"
    r"|sample code number|index|idx|#|unnamed 0"
    r"|.*(编号|序号|学号|工号|编码|索引|证号)|.*[^ -~]id|(user|customer|patient)id"
)
NAME = re.compile(r"(.* )?(name|names|surname)|(first|last|user|file|row)names?|.*(姓名|名称|名字)")
REMARK = re.compile(r"remarks?|notes?|comments?|备注|说明|注释")
COUNTER = re.compile(  # ids only if no value repeats
    r"no|nr|num|number|row|sample|case|obs|item|.*号|样本|样例|serial|ticket|roll|(tele)?phone|mobile|电话|手机"
    r"|(patient|subject|participant|respondent|student|customer|employee|account|phone)( (no|nr|num|number))?"
    r"|患者|病人|被试|学生|考生|客户"
)
MEASURE = re.compile(  # these are no ids, even where they count up
    r"(.* )?(years?|yr|age|price|cost|salary|income|score|marks?|rank|hours|days|size|length|height|weight|depth|area"
    r"|distance|speed|temperature|temp|dose|angle|wavelength)( .*)?|.*\(.+\)"
    r"|年|.*(年份|年度|年龄|价格?|工资|收入|分数|成绩|排名|名次|天数|时长|长度|高度|身高|体重|重量|深度|面积|距离|速度|温度|波长)"
)
AXIS = re.compile(r"[xt] ?\d*|input ?\d*|time|year|age|step|epoch|时间|年份|年龄")  # these may count 1, 2, 3
DATE = re.compile(r"(.* )?(date|datetime|dob)( .*)?|.*(日期|交易日)")
BIRTH = re.compile(r".*(birth|\bborn\b|\bdob\b|生日|出生).*")
YEAR = re.compile(r"((fiscal|calendar) )?(year|yr)|年|年份|年度")
QUARTER = re.compile(r"quarter|qtr|季|季度")
MONTH = re.compile(r"month|mon|mo|月|月份")
WEEK = re.compile(r"week|wk|周|周次")
DAY = re.compile(r"day|日")
HOUR = re.compile(r"hour|hr|时|小时")
CALENDAR = re.compile(r"date|datetime|timestamp|ts|unix ?time|year ?month|yyyymm(dd)?|日期|年月|时间戳")
TIME = re.compile(rf"{YEAR.pattern}|month|week|day|time|t|step|period|月份|时间")
CLASS = re.compile(
    r"((class|target|true) )?(class|classes|label|labels|species)( (id|name))?|variety|diagnosis|survived|digit"
    r"|good melon|类别|分类|标签|标记|类标|好瓜|品种|种类|类别(编号|名称|标签|标记)"
)
TARGET = re.compile(r"target|outcome|output|response|目标|目标值|输出|因变量")
OUTCOME = re.compile(  # the target, where the last columns may be dummy-coded inputs
    r"(.* )?(price|saleprice|sales|cost|charges|salary|income|profit|score|grade|churn|default|passed|result)"
    r"|.*(价格|房价|售价|销量|销售额|工资|收入|成绩|得分|结果)|是否.*"
)
TRAIT = re.compile(  # a fact about the sample, which may settle its class without being another name for it
    r"(.* )?(sex|gender|city|region|country|colou?r)( .*)?|.*(性别|城市|地区|省份|国家|颜色|色泽).*"
)
TARGET_PART = re.compile(r"(label|target|y|标签|目标) .+")  # one column of a one-hot target, wherever it stands
LAST_TARGET = re.compile(r"y|result|结果")  # elsewhere y is as likely a coordinate


def says(pattern: re.Pattern[str], name: str) -> bool:
    words = folded(re.sub(r"(?<=[a-z])(?=I[dD]$|Name$|Date$)", " ", name[:100]))
    return bool(pattern.fullmatch(" ".join(re.sub(r"[_.:-]", " ", words).split())))


def tidy(text: str) -> str:
    """Return a user's text, with its accents composed and its spaces made plain."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.split())


def unique(names: list[str]) -> list[str]:
    """Return different names. A nameless column is V and its number; a second “a” is “a (2)”."""
    taken: dict[str, None] = {}
    given, copies = set(names), dict.fromkeys(names, 1)
    for place, name in enumerate(names):
        new = base = name or f"V{place + 1}"
        while new in taken or (new != name and new in given):
            copies[name] += 1
            new = f"{base} ({copies[name]})"
        taken[new] = None
    return list(taken)


def places_in(table: Table, names: list[str]) -> list[int | None]:
    """Return the column of `table` that each name means, in either language and any letter case."""
    exact = {spelling: place for place, column in enumerate(table.columns) for spelling in spellings(column.name)}
    loose = {folded(spelling): place for spelling, place in exact.items()}
    claimed = {exact[name] for name in names if name in exact}
    places: list[int | None] = []
    for name in names:
        place = exact.get(name)
        if place is None and (near := loose.get(folded(name))) is not None and near not in claimed:
            claimed.add(place := near)
        places.append(place)
    return places
