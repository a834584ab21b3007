"""Common given names. In a message they point at a person, not at a subject."""

_NAMES = """
aaron abby abdul adam adrian adriana ahmad ahmed aimee aisha alan albert alberto alejandro alex
alexander alexandra alfred ali alice alicia alison allan allen allison alyssa amanda amelia amir
amit amy ana anders andre andrea andreas andrew andy angela angie anil anita anjali ann anna anne
annette annie anthony antonio arjun arnold arthur arun ashley audrey barb barbara barry becky ben
benjamin bernard bert beth betsy betty beverly billy blair bob bobby bonnie brad bradley brandon
brenda brendan brett brian bridget brittany bruce bruno bryan byron caitlin cameron cara carl carla
carlos carmen carol carole caroline carolyn carrie casey catherine cathy cecilia charlene charles
charlie cheryl chloe chris christi christie christina christine christopher christy cindy claire
clara claudia clint colin colleen connie corey cory courtney craig cynthia dale dan dana daniel
daniela danielle danny daren darin darla darrell darren darron darryl dave david deb debbie deborah
debra deepak denise dennis derek diana diane diego dmitri dominic donald donna doris dorothy doug
douglas duane duncan dustin dwight dylan ed eddie edgar eduardo edward edwin eileen elaine elena
eli elizabeth ellen elliot emily emma enrique eric erica erik erika erin ernest ernie esther ethan
eugene eva evan evelyn fatima felipe felix fernando fiona fran frances francis francisco francois
fred frederick gabriel gail gareth garrett gary gavin geoff geoffrey george gerald gerry gina
giovanni glen glenn gloria gordon graham greg gregg gregory gwen hal hannah hans harold harry hassan
heather hector heidi helen henry hilary hiroshi howard hugh hugo ian igor irene isaac isabel ivan
jackie jacob jacqueline jacques jaime jake james jamie jane janet janette janice jared jason javier
jay jean jeanne jeff jeffery jeffrey jen jenn jennifer jenny jeremy jerome jerry jess jesse jessica
jill jim jimmy jo joan joann joanna joanne jodi jody joe joel joey johan john johnny jon jonathan
jorge jose josé joseph josh joshua joyce juan judith judy julia julian julie justin kara karen karin
karl karla kate katherine kathleen kathryn kathy katie katrina kay keith kelley kelly ken kenji
kenneth kenny kent kerry kevin kim kimberly kirk klaus kris kristen kristin kristina kurt kyle lara
larry lars laura lauren laurie lawrence leah lee leigh lena leo leon leonard leslie liam linda
lindsay lindsey lisa liz lloyd lois loretta lori lorraine lou louis louise luca lucas lucy luis luke
lydia lynda lynn lynne malcolm manuel marc marcia marco marcus margaret maria marianne marie marilyn
mario marsha martha martin marty marvin mary matt matthew maureen megan mei melanie melinda melissa
meredith michael michel michele michelle miguel mike miriam mitch mitchell mohamed mohammed molly
monica monika monique muhammad nancy naomi natalia natalie natasha nate nathan neal neil nicholas
nick nicolas nicole nigel nina noah nora norma norman olga oliver olivia omar oscar owen pablo pam
pamela patrice patricia patrick patti patty paul paula pedro peggy pete peter phil philip philippe
phillip phyllis pierre priya rachel rafael rahul raj rajesh ralph ramon randall randy raul ravi
raymond rebecca regina renee rhonda ricardo richard rick ricky rita rob robbie robert roberta
roberto robin robyn rod rodney roger roland ron ronald ronnie rosa rosalee ross roy russ russell
ruth ryan sabrina sally sam samantha samuel sandra sanjay sara sarah scott sean sebastian sergei
sergio seth shane shannon shari sharon shawn sheila shelley shelly sheri sherri sherry shirley simon
sofia sonia sophia sophie stacey stacy stan stanley stefan stella stephanie stephen steve steven
stewart stuart sunil susan susie suzanne sylvia tamara tammy tana tanya tara ted teresa terri terry
theresa thomas tiffany tim timothy tina toby todd tom tommy toni tony tracey tracy travis trevor
tricia troy tyler valerie vanessa veronica vicki vickie vicky victor vijay vikram vince vincent
vivian vladimir walt walter wanda warren wayne wei wendy wes wesley whitney william willie xavier
yolanda yuki yuri yvette yvonne zach zachary zoe
"""

# These are ordinary words too, so they are names only when capitalised.
_ALSO_WORDS = """
bill brent chad chuck cliff dawn dean dick don drew earl frank gene ginger grace holly hunter jack
joy kit lance mark max pat penny ray rex rich rose sandy sue wade
"""

GIVEN_NAMES = frozenset(_NAMES.split())
GIVEN_NAMES_IF_CAPITALISED = frozenset(_ALSO_WORDS.split())
